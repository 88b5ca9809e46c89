command -v update-grub >/dev/null || fail "This machine has no update-grub."
file=/etc/default/grub.d/zzz-mitigauge.cfg
for other in /etc/default/grub.d/*.cfg; do
  if [ "$other" \> "$file" ] && grep -qs GRUB_CMDLINE_LINUX "$other"; then
    fail "$other is read after $file, and could override it."
  fi
done
wanted=$(
  echo "# Written from the advice of mitigauge. To undo it, delete this file and run update-grub."
  echo "# While it exists, it replaces every mitigation argument that the other files set."
  echo "mitigauge_arguments='$arguments'"
  echo "mitigauge_names='$names'"
  cat <<'END'
# Prints the line $1 with $2 in place of its mitigation arguments. Quoted text, and all after --, stays as it is.
mitigauge_replace() {
  LINE="$1" ADDED="$2" NAMES="^($mitigauge_names)\$" awk 'BEGIN {
    rest = ENVIRON["LINE"]
    while (match(rest, /([^ \t\n"\047]|"[^"]*"|\047[^\047]*\047)+/)) {
      name = substr(rest, RSTART, RLENGTH); end = RSTART + RLENGTH
      if (name == "--") { sub(/^[ \t\n]*/, " ", rest); break }
      gsub(/["\047]/, "", name); sub(/=.*/, "", name); gsub(/-/, "_", name)
      if (name !~ ENVIRON["NAMES"]) kept = kept substr(rest, 1, end - 1)
      rest = substr(rest, end)
    }
    line = kept (ENVIRON["ADDED"] == "" ? "" : " " ENVIRON["ADDED"]) rest
    sub(/^ +/, "", line); print line
  }'
}
GRUB_CMDLINE_LINUX=$(mitigauge_replace "${GRUB_CMDLINE_LINUX-}" "$mitigauge_arguments")
GRUB_CMDLINE_LINUX_DEFAULT=$(mitigauge_replace "${GRUB_CMDLINE_LINUX_DEFAULT-}" "")
END
)
earlier=$(cat "$file" 2>/dev/null || true)
mkdir -p /etc/default/grub.d
printf '%s\n' "$wanted" >"$file.new"
mv "$file.new" "$file"
if ! update-grub; then
  if [ -n "$earlier" ]; then printf '%s\n' "$earlier" >"$file"; else rm "$file"; fi
  fail "update-grub failed, so the change was taken back."
fi
[ "$wanted" = "$earlier" ] || changed=yes
