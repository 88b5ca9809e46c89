if [ -e "$kept/arguments" ]; then
  forget_edited
  # This serves the kernels that were installed since, and the files that were edited since.
  set_arguments "$(cat "$kept/arguments")"
  # grubby reorders arguments, so everything else gets its original back.
  for file in /boot/loader/entries/*.conf /etc/default/grub /etc/kernel/cmdline; do
    [ ! -e "$kept/before$file" ] || cat "$kept/before$file" >"$file"
  done
  [ ! -e "$kept/before/no-cmdline" ] || rm -f /etc/kernel/cmdline
  if [ -s "$kept/before/kernelopts" ]; then
    grub2-editenv /boot/grub2/grubenv set "kernelopts=$(cat "$kept/before/kernelopts")"
  fi
  rm -r "$kept"
fi
[ "$(lines_of ALL)" = "$earlier" ] || changed=yes
