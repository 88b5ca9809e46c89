if echo "$earlier" | grep -Eq '(^| )--( |$)|["&\]'; then
  fail "A boot entry has a quote, a backslash, & or --, which grubby would garble. Change it by hand."
fi
if grep -qs '^GRUB_CMDLINE_LINUX=' /etc/default/grub && grep -q '^GRUB_CMDLINE_LINUX_' /etc/default/grub; then
  fail "Some versions of grubby overwrite GRUB_CMDLINE_LINUX_DEFAULT. Move its arguments into GRUB_CMDLINE_LINUX first."
fi
if [ -e "$kept/arguments" ]; then
  forget_edited
else
  original=$(lines_of DEFAULT | mitigations_among | xargs)
  copy_to "$kept/before"
  echo "$original" >"$kept/arguments"
fi
set_arguments "$arguments"
copy_to "$kept/after"
[ "$(lines_of ALL)" = "$earlier" ] || changed=yes
