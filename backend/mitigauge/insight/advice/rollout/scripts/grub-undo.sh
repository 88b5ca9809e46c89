command -v update-grub >/dev/null || fail "This machine has no update-grub."
file=/etc/default/grub.d/zzz-mitigauge.cfg
[ ! -e "$file" ] || changed=yes
rm -f "$file"
update-grub
