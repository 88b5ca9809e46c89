"""Boots FreeBSD once with nextboot(8), which puts tunables in a file that the loader obeys once."""

from __future__ import annotations

import re
from pathlib import Path

from mitigauge_agent.loaders import files, shell
from mitigauge_agent.loaders.base import BootEntry, Loader, Memo
from mitigauge_agent.loaders.default_entry import why_arguments_differ
from mitigauge_agent.loaders.freebsd_boot import (
    assignments,
    boot_environments,
    boot_filesystem,
    config_files,
    loader_variables,
    release_of,
)
from mitigauge_core.errors import AgentError
from mitigauge_core.host.files import flush
from mitigauge_core.state.evidence import MARKER
from mitigauge_core.state.kernel_versions import oldest_first

_REQUEST = Path("/boot/nextboot.conf")
# The request, and the drafts of it that a crash may leave.
_REQUEST_FILES = "nextboot.*"


class Nextboot(Loader):
    name = "nextboot"
    description = "FreeBSD's loader sets tunables for one boot"

    def is_present(self) -> bool:
        return self.system.is_freebsd

    def why_default_differs(self) -> str | None:
        default = self._default_kernel()
        release, running = release_of(self.system, default), self.system.ask("sysctl", "-n", "kern.osrelease")
        environment = assignments(self.system.ask("kenv") or "")
        booted = Path(self.system.ask("sysctl", "-n", "kern.bootfile") or default)
        if release is None:
            return f"Which kernel {default} is cannot be told. Correct the line `kernel=` in /boot/loader.conf."
        if MARKER in environment:
            return None
        for name, flags in boot_environments(self.system).items():
            if "N" in flags and "R" not in flags:
                return f"A reboot would start another boot environment. Reboot first, or run `bectl activate {name}`."
        if (default, release) != (booted, running):
            pin = f', or pin the running one with kernel="{booted.parent.name}" in /boot/loader.conf'
            return (
                f"A reboot would start {release} from {default}, but {running} is running. "
                f"Reboot first{pin if booted != default else ''}."
            )
        return why_arguments_differ(
            _as_cmdline(loader_variables(self.system)), _as_cmdline(environment), "make them agree in /boot/loader.conf"
        )

    def why_unusable(self) -> str | None:
        # We search the program's bytes instead of running it: it has no option for help, and may be reboot(8) itself.
        program = self._program()
        if program is None:
            return "nextboot is not installed. Restore /sbin/nextboot."
        if not re.search(rb"D[A-Za-z]*e:", program):
            return "This nextboot is too old to set tunables (it has no -e). Upgrade FreeBSD."
        boot = boot_filesystem(self.system)
        if boot is None:
            return "What /boot is stored on cannot be told. Make `mount -p` work."
        if boot.kind == "zfs" and not (b"zfsbootcfg" in program and self.system.which("zfsbootcfg")):
            return "On ZFS, this FreeBSD's loader cannot clear a one-shot. Upgrade to 13 or later."
        layered = boot.kind == "ufs" and re.search(r"^/dev/(mirror|raid3?|stripe|gvinum)/|\.eli", boot.device)
        if layered or boot.kind not in ("ufs", "zfs"):
            return (
                f"/boot is on {boot.device} ({boot.kind}), where the loader cannot safely clear a one-shot. "
                f"Move it to plain UFS or to ZFS."
            )
        if boot.read_only:
            return "/boot is mounted read-only. Mount it read-write, in /etc/fstab too."
        if loader_variables(self.system).get("autoboot_delay", "").upper() == "NO":
            return 'The loader would wait for a key. Remove autoboot_delay="NO" from /boot/loader.conf.'
        return self.why_taken()

    def why_taken(self) -> str | None:
        if self._is_pending() and not self._is_ours(_REQUEST):
            return f"Somebody has already chosen the next boot in {_REQUEST}. Reboot, or cancel it with `nextboot -D`."
        for name, flags in boot_environments(self.system).items():
            if "T" in flags:
                return (
                    f"Somebody has already chosen the boot environment {name} for the next boot. "
                    f"Reboot, or cancel it with `bectl activate -T {name}`."
                )
        return None

    def kernels(self) -> list[str]:
        return oldest_first(self._kernels())

    def fingerprint(self) -> dict[str, str]:
        # A spent request is left out, since rc(8) removes it.
        paths = config_files(self.system)
        if self._is_pending():
            paths.append(_REQUEST)
        return files.digests(self.system, paths)

    def arm(self, entry: BootEntry) -> None:
        if problem := self.why_unusable():
            raise AgentError(problem)
        tunables, kernels = entry.arguments.split(), self._kernels()
        for tunable in tunables:
            if not re.fullmatch(r'[\w.-]+=[^"$\\]+', tunable):
                raise AgentError(f"nextboot cannot set `{tunable}`.")
        if not any(tunable.startswith(f"{MARKER}=") for tunable in tunables):
            raise AgentError(f"Without {MARKER}, the request could not be told from somebody else's.")
        if entry.kernel not in kernels:
            raise AgentError(f"Kernel {entry.kernel} is not in /boot.")
        options = [word for tunable in tunables for word in ("-e", tunable)]
        if kernels[entry.kernel] != self._default_kernel():
            options += ["-k", kernels[entry.kernel].parent.name]
        # Each call replaces the last.
        self.system.run("nextboot", *options)
        for path in (_REQUEST, _REQUEST.parent):
            flush(self.system.path(path))

    def is_armed(self) -> bool:
        return self._is_pending() and self._is_ours(_REQUEST)

    def disarm(self, memo: Memo) -> None:
        """Removes our request files directly, since `nextboot -D` would remove anybody's request."""
        for path in files.matching(self.system, _REQUEST.parent, _REQUEST_FILES):
            if self._is_ours(path):
                files.remove(self.system, path)

    def disarm_script(self, memo: Memo) -> str:
        grep, rm, sync = (shell.program(self.system, name) for name in ("grep", "rm", "sync"))
        return (
            f"for request in {shell.file(self.system, _REQUEST.parent)}/{_REQUEST_FILES}; do\n"
            f'  if {grep} -qsF {MARKER}= "$request"; then {rm} -f "$request"; fi\n'
            "done\n"
            f"{sync}\n"
        )

    def reboot(self) -> None:
        # reboot(8) would not stop the services first.
        self.system.run("shutdown", "-r", "now")

    def _program(self) -> bytes | None:
        found = self.system.which("nextboot")
        return files.read_bytes(self.system, "/" / Path(found).relative_to(self.system.root)) if found else None

    def _is_pending(self) -> bool:
        request = files.read_text(self.system, _REQUEST)
        return bool(request.strip()) and not request.startswith('nextboot_enable="NO"')

    def _is_ours(self, path: Path) -> bool:
        return f"{MARKER}=" in files.read_text(self.system, path)

    def _default_kernel(self) -> Path:
        variables = loader_variables(self.system)
        return Path("/boot", variables.get("kernel") or "kernel", variables.get("bootfile") or "kernel")

    def _kernels(self) -> dict[str, Path]:
        """Maps each release to its kernel file. If two have the same release, the default kernel is chosen."""
        default = self._default_kernel()
        paths = [*files.matching(self.system, "/boot", f"*/{default.name}"), default]
        return {release: path for path in paths if (release := release_of(self.system, path))}


def _as_cmdline(variables: dict[str, str]) -> str:
    return " ".join(f'{name}="{value}"' for name, value in variables.items())
