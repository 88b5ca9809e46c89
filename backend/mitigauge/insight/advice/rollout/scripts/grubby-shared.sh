command -v grubby >/dev/null || fail "This machine has no grubby."
ls /boot/loader/entries/*.conf >/dev/null || fail "This machine has no boot entries in /boot/loader/entries."
kept=/var/lib/mitigauge-rollout
# RHEL 8 keeps the arguments in this variable of GRUB.
kernelopts() { grub2-editenv /boot/grub2/grubenv list 2>/dev/null | sed -n 's/^kernelopts=//p'; }
# Copies all that grubby edits into the folder $1.
copy_to() {
  rm -rf "$1"
  mkdir -p "$1"
  for file in /boot/loader/entries/*.conf /etc/default/grub /etc/kernel/cmdline; do
    [ ! -e "$file" ] || cp --parents "$file" "$1"
  done
  [ -e /etc/kernel/cmdline ] || touch "$1/no-cmdline"
  kernelopts >"$1/kernelopts"
}
# Forgets the original of whatever was edited since the change, so that the undoing keeps those edits.
forget_edited() {
  for file in /boot/loader/entries/*.conf /etc/default/grub /etc/kernel/cmdline; do
    [ "$(cat "$file" 2>/dev/null)" = "$(cat "$kept/after$file" 2>/dev/null)" ] && continue
    rm -f "$kept/before$file"
    [ "$file" != /etc/kernel/cmdline ] || rm -f "$kept/before/no-cmdline"
  done
  [ "$(kernelopts)" = "$(cat "$kept/after/kernelopts" 2>/dev/null)" ] || rm -f "$kept/before/kernelopts"
}
lines_of() { grubby --info="$1" | sed -n 's/^args="\(.*\)"$/\1/p'; }
mitigations_among() { tr -s ' \t"'\' '\n' | grep -E "^($(echo "$names" | sed 's/_/[-_]/g'))(=.*)?\$" || true; }
# Gives every kernel the mitigation arguments $1, and no others.
set_arguments() {
  found=$({ lines_of ALL; cat /etc/kernel/cmdline; sed -n 's/^GRUB_CMDLINE_LINUX=//p' /etc/default/grub; } 2>/dev/null |
    mitigations_among | sed 's/=.*//' | xargs)
  [ -z "$found$1" ] || grubby --update-kernel=ALL --remove-args="$found" --args="$1"
}
earlier=$(lines_of ALL)
