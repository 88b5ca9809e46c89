"""Writes our menu entry, and keeps it at the top of custom.cfg.

Taking it out from there leaves the user's part exactly as it was, even if that has no newline at its end.
"""

from __future__ import annotations

import os
import re
from pathlib import Path

from mitigauge_agent.loaders import files, shell
from mitigauge_agent.loaders.grub_menu import LINUX_COMMANDS, MenuEntry
from mitigauge_agent.loaders.grub_script import Command, lines, words_for_cmdline
from mitigauge_core.host.files import draft_of
from mitigauge_core.host.system import System

ENTRY_ID = "mitigauge-once"

_BEGIN, _END = "### BEGIN mitigauge ###", "### END mitigauge ###"
# These record a boot, so that the next one repeats it or waits at the menu.
_RECORDING = ("savedefault", "recordfail", "initrdfail", "save_env")
_SECTION = """\
{begin}
# Exists only in the boot that asked for it once, and only if GRUB could forget that request.
{guard}
menuentry 'mitigauge (one boot)' --id {id}{unrestricted} {{
  # Ubuntu's cloud images load their initrd only with this.
  set initrdfail=1
{body}
  boot
  # The kernel could not be loaded. Go back to the default instead of waiting at the menu.
  reboot
}}
fi; fi
{end}
"""


def section_for(model: MenuEntry, cmdline: str, guard: str) -> str:
    """Returns our section of custom.cfg: an entry that boots as `model` does, but with this command line.

    `guard` comes from `Request.guard`.
    """
    arguments = words_for_cmdline(cmdline)

    def edit(command: Command) -> Command | None:
        if command.words[0] in LINUX_COMMANDS:
            return Command(command.words[:2] + arguments)
        return None if command.words[0] in _RECORDING else command

    body = "\n".join(f"  {line}" for line in lines(model.body, edit))
    unrestricted = " --unrestricted" if model.unrestricted else ""
    return _SECTION.format(begin=_BEGIN, end=_END, guard=guard, id=ENTRY_ID, unrestricted=unrestricted, body=body)


class CustomFile:
    """GRUB's custom.cfg, which may hold our section and the user's own text."""

    def __init__(self, system: System, folder: Path) -> None:
        self.system = system
        self.path = files.followed(system, folder / "custom.cfg")

    def has_section(self) -> bool:
        return self._users_part() != self._content()

    def belongs_to_user(self) -> bool:
        """Says whether the file would exist without our section, even as an empty file."""
        return bool(self._users_part()) or (files.is_file(self.system, self.path) and not self.has_section())

    def put_section(self, section: str) -> None:
        files.rewrite(self.system, self.path, os.fsencode(section) + self._users_part())

    def remove_section(self, keep_empty: bool) -> None:
        files.remove(self.system, draft_of(self.path))
        if not self.has_section():
            return
        if (rest := self._users_part()) or keep_empty:
            files.rewrite(self.system, self.path, rest)
        else:
            files.remove(self.system, self.path)

    def removal_script(self, keep_empty: bool) -> str:
        grep, sed, rm = (shell.program(self.system, name) for name in ("grep", "sed", "rm"))
        custom = shell.file(self.system, self.path)
        remove_if_empty = "" if keep_empty else f"  [ -s {custom} ] || {rm} -f {custom}\n"
        return (
            f"{rm} -f {shell.file(self.system, draft_of(self.path))}\n"
            f"if {grep} -qsx '{_BEGIN}' {custom} && {grep} -qx '{_END}' {custom}; then\n"
            f"  {sed} -i '/^{_BEGIN}$/,/^{_END}$/d' {custom}\n"
            f"{remove_if_empty}fi\n"
        )

    def _content(self) -> bytes:
        # Any other failure to read must not pass for an empty file, which would then replace the user's.
        try:
            return self.system.path(self.path).read_bytes()
        except FileNotFoundError:
            return b""

    def _users_part(self) -> bytes:
        return re.sub(rf"(?ms)^{_BEGIN}\n.*?^{_END}$\n?".encode(), b"", self._content())
