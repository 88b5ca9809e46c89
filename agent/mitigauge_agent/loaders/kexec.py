"""Starts the next kernel straight from this one. The boot loader is left alone, so any reset restores the machine."""

from __future__ import annotations

from pathlib import Path

from mitigauge_agent.loaders import efi, files, shell
from mitigauge_agent.loaders.base import BootEntry, Loader, Memo
from mitigauge_agent.loaders.boot_loaders import boot_loader
from mitigauge_agent.loaders.kernel_images import IMAGE_NAME, version_in
from mitigauge_agent.loaders.kexec_hook import why_reboot_is_diverted
from mitigauge_core.consent.kexec_limits import KEXEC
from mitigauge_core.errors import AgentError
from mitigauge_core.host.files import draft_of
from mitigauge_core.state.kernel_versions import oldest_first

_LOADED = Path("/sys/kernel/kexec_loaded")
# The kernel does not say who loaded an image. This holds the id of the boot in which we did.
_CLAIM = Path("/run/mitigauge-kexec")
_INITRD_NAMES = ("initrd.img-{}", "initramfs-{}.img", "initrd-{}", "initrd-{}.img", "initramfs-{}")


class Kexec(Loader):
    name = KEXEC
    description = "The next kernel is started from the running one, skipping the firmware and the boot loader"

    def is_present(self) -> bool:
        return not self.system.is_freebsd and bool(self.system.read(_LOADED) or self.system.which("kexec"))

    def why_default_differs(self) -> str | None:
        loader = boot_loader(self.system)
        return loader.why_default_differs() if loader else None

    def why_unusable(self) -> str | None:
        read = self.system.read
        if read(_LOADED) is None:
            return "This kernel was built without kexec."
        if self.system.which("kexec") is None:
            return "kexec is not installed. Install the package kexec-tools."
        if not self.system.path("/run/systemd/system").is_dir():
            return "This machine does not run systemd, which kexec needs to shut down in order."
        for control, blocking in (("kexec_load_disabled", "1"), ("kexec_load_limit_reboot", "0")):
            if read(f"/proc/sys/kernel/{control}") == blocking:
                return f"kernel.{control}={blocking} forbids kexec. Remove that setting and reboot."
        if self.system.kernel() not in self._images():
            return (
                f"The running kernel, {self.system.kernel()}, has no image in /boot. "
                "Reboot into an installed kernel, or reinstall this one."
            )
        return self.why_taken() or why_reboot_is_diverted(self.system)

    def why_taken(self) -> str | None:
        if self._is_loaded() and not self._is_claimed():
            return "Somebody has already loaded a kernel for kexec. Boot it, or unload it with `kexec -u`."
        # The reboot that restores the machine goes through its boot loader.
        loader = boot_loader(self.system)
        return loader.why_taken() if loader else None

    def kernels(self) -> list[str]:
        return oldest_first(self._images())

    def fingerprint(self) -> dict[str, str]:
        loader = boot_loader(self.system)
        return {**(loader.fingerprint() if loader else {}), **files.digests(self.system, [_CLAIM])}

    def arm(self, entry: BootEntry) -> None:
        if problem := self.why_unusable():
            raise AgentError(problem)
        images = self._images()
        if entry.kernel not in images:
            raise AgentError(f"Kernel {entry.kernel} has no image and initrd in /boot.")
        image, initrd = images[entry.kernel]
        files.rewrite(self.system, _CLAIM, f"{self._boot()}\n".encode())
        initrd_option = [f"--initrd={self.system.path(initrd)}"] if initrd else []
        self._kexec("-l", str(self.system.path(image)), *initrd_option, f"--command-line={entry.arguments}")

    def is_armed(self) -> bool:
        return self._is_loaded() and self._is_claimed()

    def disarm(self, memo: Memo) -> None:
        if self.is_armed():
            self._kexec("-u")
        files.remove(self.system, draft_of(_CLAIM))
        files.remove(self.system, _CLAIM)

    def disarm_script(self, memo: Memo) -> str:
        kexec, grep, rm = (shell.program(self.system, name) for name in ("kexec", "grep", "rm"))
        claim, draft, loaded, boot_id = (
            shell.file(self.system, path)
            for path in (_CLAIM, draft_of(_CLAIM), _LOADED, Path("/proc/sys/kernel/random/boot_id"))
        )
        return (
            f"if {grep} -qsx 1 {loaded} && {grep} -qsxF -f {boot_id} {claim}; then\n"
            f"  {kexec} -u || {kexec} -s -u\n"
            "fi\n"
            f"{rm} -f {claim} {draft}\n"
        )

    def reboot(self) -> None:
        # With nothing loaded, `systemctl kexec` would fail or pick a kernel itself.
        self.system.run("systemctl", "kexec" if self.is_armed() else "reboot")

    def _kexec(self, *arguments: str) -> None:
        """Runs kexec, and tries again with the file-based system call if that fails.

        A locked-down kernel allows only that call, which older versions of kexec do not try by themselves.
        """
        try:
            self.system.run("kexec", *arguments)
        except AgentError:
            if self.system.ask("kexec", "-s", *arguments) is None:
                raise

    def _boot(self) -> str:
        return self.system.boot_id() or "unknown"

    def _is_loaded(self) -> bool:
        return self.system.read(_LOADED) == "1"

    def _is_claimed(self) -> bool:
        return self.system.read(_CLAIM) == self._boot()

    def _images(self) -> dict[str, tuple[Path, Path | None]]:
        """Maps each kernel to its image and initrd.

        Microcode images are not needed: the CPU keeps what it has loaded.
        """
        system = self.system
        candidates = [
            (image, [image.with_name(name.format(named[1])) for name in _INITRD_NAMES])
            for image in files.matching(system, "/boot", "*-*")
            if (named := IMAGE_NAME.fullmatch(image.name)) and "-rescue-" not in image.name
            if image.suffix not in (".gz", ".xz", ".old", ".sig")
        ]
        if machine := system.read("/etc/machine-id"):
            candidates += [
                (image, files.matching(system, image.parent, "initrd*"))
                for mount in efi.PARTITION_MOUNTS
                for image in files.matching(system, mount / machine, "*/linux")
            ]
        found: dict[str, tuple[Path, Path | None]] = {}
        for image, initrds in candidates:
            if (kernel := version_in(system, image)) and (kernel not in found or found[kernel][1] is None):
                found[kernel] = image, next((path for path in initrds if files.is_file(system, path)), None)
        needs_initrd = system.kernel() in found and found[system.kernel()][1] is not None
        return {kernel: images for kernel, images in found.items() if images[1] or not needs_initrd}
