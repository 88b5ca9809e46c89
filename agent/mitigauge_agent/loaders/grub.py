"""Boots once with a GRUB whose menu is in grub.cfg.

We add an entry to custom.cfg, and leave a request for it that GRUB clears as it boots.
"""

from __future__ import annotations

import re
import shlex
from pathlib import Path

from mitigauge_agent.loaders import files, proxmox, shell
from mitigauge_agent.loaders.base import BootEntry, Loader, Memo
from mitigauge_agent.loaders.default_entry import why_differs
from mitigauge_agent.loaders.grub_custom import ENTRY_ID, CustomFile, section_for
from mitigauge_agent.loaders.grub_environment import EDITORS, SIGNATURE, editor, environment_of, lasting_digest
from mitigauge_agent.loaders.grub_folder import find_grub_folder
from mitigauge_agent.loaders.grub_menu import DryRun, MenuEntry, flattened
from mitigauge_agent.loaders.grub_requests import NextEntry, Request, request_for, what_grub_cannot_write
from mitigauge_agent.loaders.grub_script import ScriptError, cmdline_from
from mitigauge_agent.loaders.kernel_images import find_image, version_in
from mitigauge_agent.loaders.kexec_hook import why_reboot_is_diverted
from mitigauge_agent.loaders.mounts import ENCRYPTED, Mount, layer_under, mount_of, why_read_only
from mitigauge_core.errors import AgentError
from mitigauge_core.state.kernel_versions import oldest_first


class Grub(Loader):
    name = "grub"
    description = "A GRUB menu entry that is chosen for one boot"
    uses_bls = False

    def is_present(self) -> bool:
        found = find_grub_folder(self.system)
        return found is not None and found.uses_bls == self.uses_bls

    def why_default_differs(self) -> str | None:
        try:
            return self._why_default_differs(self._dry_run())
        except ScriptError as error:
            return str(error)

    def _why_default_differs(self, run: DryRun) -> str | None:
        entry = run.default_entry()
        kernel = self._kernel_of(run, entry) if entry else None
        if entry is None or kernel is None:
            return f"Which kernel GRUB starts by default cannot be told. To settle it, {self._to_pin(run)}."
        cmdline = cmdline_from((run.linux_arguments(entry) or [])[1:])
        return why_differs(self.system, kernel, cmdline, to_pin=self._to_pin(run), to_edit=self._to_edit())

    def why_unusable(self) -> str | None:
        try:
            return (
                proxmox.why_unmounted(self.system)
                or self._why_block_unusable()
                or self.why_taken()
                or why_reboot_is_diverted(self.system)
                or self._why_script_unusable()
            )
        except ScriptError as error:
            return str(error)

    def why_taken(self) -> str | None:
        environment = self._environment()
        # Older versions of grub-reboot use prev_saved_entry.
        for name in ("next_entry", "prev_saved_entry"):
            if environment.get(name, "") not in ("", ENTRY_ID):
                return (
                    f"Somebody has already chosen GRUB's next boot ({name}={environment[name]}). "
                    f"Reboot, or cancel it with `{self._tool('editenv')} {self._block()} unset {name}`."
                )
        return proxmox.why_taken(self.system)

    def kernels(self) -> list[str]:
        try:
            return oldest_first(self._models(self._dry_run()))
        except ScriptError:
            return []

    def fingerprint(self) -> dict[str, str]:
        folder = self._folder()
        found = files.digests(self.system, [folder / "grub.cfg", folder / "custom.cfg"]) | self._request().fingerprint()
        if (block := files.read_bytes(self.system, self._block())) is not None:
            found[str(self._block())] = lasting_digest(block)
        return found

    def memo(self) -> Memo:
        return {"custom.cfg": "present" if self._custom().belongs_to_user() else "absent", **self._request().memo()}

    def arm(self, entry: BootEntry) -> None:
        if problem := self.why_unusable():
            raise AgentError(problem)
        models = self._models(self._dry_run())
        if entry.kernel not in models:
            raise AgentError(f"GRUB's menu has no entry for kernel {entry.kernel}.")
        # The entry comes first, since a request for one that is missing would boot the menu's first.
        request = self._request()
        self._custom().put_section(section_for(models[entry.kernel][1], entry.arguments, request.guard()))
        request.make()

    def is_armed(self) -> bool:
        return self._request().is_pending() and self._custom().has_section()

    def disarm(self, memo: Memo) -> None:
        try:
            self._request().withdraw(memo)
        finally:
            self._custom().remove_section(keep_empty=memo.get("custom.cfg") == "present")

    def disarm_script(self, memo: Memo) -> str:
        return (
            f"{self._request().withdrawal_script(memo)}"
            f"{self._custom().removal_script(keep_empty=memo.get('custom.cfg') == 'present')}"
            f"{shell.program(self.system, 'sync')}\n"
        )

    def _why_block_unusable(self) -> str | None:
        block, folder = self._block(), self._folder()
        if self.system.which(*EDITORS) is None:
            return "grub-editenv is not installed. Install the package grub-common, or grub2-tools."
        if not (files.read_bytes(self.system, block) or b"").startswith(SIGNATURE):
            create = f"{self._tool('editenv')} {block} create"
            return f"GRUB's environment block is missing or damaged. Make one with `{create}`."
        mount = mount_of(self.system, block)
        if mount is None:
            return f"What {block} is stored on cannot be told. Mount /proc."
        if mount != mount_of(self.system, folder):
            return (
                f"{folder}/grubenv is a link to another file system, which GRUB cannot follow. "
                f"Replace the link with a copy of {block}."
            )
        request = request_for(self.system, folder / "grub.cfg", block)
        if request is None:
            return (
                f"{block} is on {what_grub_cannot_write(self.system, mount)}, where GRUB cannot clear a one-shot, "
                "so it would apply to every boot. It needs a plain partition for /boot, or a mounted EFI partition."
            )
        if type(request) is not NextEntry and self._is_encrypted(mount):
            return f"{folder} is on an encrypted volume, so GRUB would wait for a passphrase at each boot."
        if type(request) is NextEntry and "env_block" in self._environment():
            return (
                f"{block} names a sector of btrfs (env_block), but is on {mount.filesystem}. "
                f"Remove that with `{self._tool('editenv')} {block} unset env_block`."
            )
        return why_read_only(self.system, block) or why_read_only(self.system, request.file)

    def _is_encrypted(self, mount: Mount) -> bool:
        """Says whether GRUB's folder is encrypted. Under another layer, such as LVM, only grub.cfg shows that."""
        script = files.read_text(self.system, self._folder() / "grub.cfg")
        return layer_under(self.system, mount) == ENCRYPTED or bool(re.search(r"(?m)^\s*cryptomount\b", script))

    def _why_script_unusable(self) -> str | None:
        folder = self._folder()
        script, regenerate = folder / "grub.cfg", f"`{self._regenerate()}`"
        if files.is_file(self.system, folder / "grub.cfg.sig"):
            return f"{script} is signed, so GRUB would ignore our unsigned entry."
        once, plain = self._dry_run(next_entry=ENTRY_ID), self._dry_run()
        if folder / "custom.cfg" not in once.sourced:
            return f"{script} does not read custom.cfg. Make /etc/grub.d/41_custom executable and run {regenerate}."
        obeyed = (once.value_of("default"), once.value_of("boot_once"), once.saved.get("next_entry"))
        if isinstance(self._request(), NextEntry) and obeyed != (ENTRY_ID, "true", ""):
            return (
                f"{script} does not obey and then clear next_entry, so it cannot boot an entry once. "
                f"Remove any `set default` of your own and run {regenerate}."
            )
        if any(run.value_of("timeout") in ("", "-1") for run in (once, plain)):
            variable = "GRUB_RECORDFAIL_TIMEOUT" if plain.value_of("recordfail") else "GRUB_TIMEOUT"
            return f"GRUB would wait at its menu for a key. Set {variable}=5 in /etc/default/grub and run {regenerate}."
        default = plain.default_entry()
        if plain.value_of("superusers") and default and not default.unrestricted:
            return "GRUB would ask for a password at each boot. Mark its entries --unrestricted."
        if self.system.kernel() not in self._models(plain):
            return (
                f"GRUB has no entry for the running kernel, {self.system.kernel()}. "
                f"Reboot into an installed kernel, or reinstall this one."
            )
        return None

    def _dry_run(self, **environment: str) -> DryRun:
        """Simulates a boot with no one-shot pending. `environment` overrides variables of the environment block."""
        plain = {**self._environment(), "next_entry": "", "initrdfail": ""}
        return DryRun(self.system, self._folder(), {**plain, **environment}, self._bls_entries).start()

    def _bls_entries(self, run: DryRun) -> list[MenuEntry]:
        return []

    def _kernel_of(self, run: DryRun, entry: MenuEntry) -> str | None:
        arguments = run.linux_arguments(entry)
        image = find_image(self.system, arguments[0]) if arguments else None
        # A rescue image is a copy of some kernel with another initrd, and os-prober's entries start other systems.
        if image is None or "-rescue-" in image.name or entry.id.startswith("osprober-"):
            return None
        return version_in(self.system, image)

    def _models(self, run: DryRun) -> dict[str, tuple[str, MenuEntry]]:
        """Maps each kernel to the name that selects the machine's own entry for it, and to that entry.

        Our entry is a copy of such a model. Of several entries for one kernel, the default is preferred.
        """
        models: dict[str, tuple[str, MenuEntry]] = {}
        default = run.default_entry()
        for name, entry in sorted(flattened(run.entries), key=lambda named: named[1] is not default):
            if entry.id != ENTRY_ID and (kernel := self._kernel_of(run, entry)):
                models.setdefault(kernel, (name, entry))
        return models

    def _to_pin(self, run: DryRun) -> str:
        """Tells the user how to make the running kernel the default."""
        if proxmox.manages_boot(self.system):
            return proxmox.to_pin(self.system)
        kernel = self.system.kernel()
        names = [name for name, entry in flattened(run.entries) if self._kernel_of(run, entry) == kernel]
        names = [name for name in names if name != ENTRY_ID]
        if not names:
            return f"reinstall kernel {kernel} and make it the default"
        # An entry that does not name the version moves on with the next upgrade.
        name = shlex.quote(next((name for name in names if kernel in name), names[0]))
        if self._dry_run(saved_entry="probe").value_of("default") == "probe":
            return f"pin the running kernel with `{self._tool('set-default')} {name}`"
        return f"pin the running kernel with GRUB_DEFAULT={name} in /etc/default/grub and `{self._regenerate()}`"

    def _to_edit(self) -> str:
        """Tells the user how to change the default entry's arguments."""
        return f"make them agree in /etc/default/grub and run `{self._regenerate()}`"

    def _regenerate(self) -> str:
        """Returns the command that regenerates grub.cfg."""
        if proxmox.manages_boot(self.system):
            return proxmox.REFRESH
        return f"{self._tool('mkconfig')} -o {self._folder()}/grub.cfg"

    def _tool(self, job: str) -> str:
        """Returns this distribution's name for a GRUB program, such as grub2-mkconfig for "mkconfig"."""
        return editor(self.system).replace("editenv", job)

    def _folder(self) -> Path:
        found = find_grub_folder(self.system)
        return found.path if found else Path("/boot/grub")

    def _custom(self) -> CustomFile:
        return CustomFile(self.system, self._folder())

    def _block(self) -> Path:
        """Returns the path of GRUB's environment block."""
        return files.followed(self.system, self._folder() / "grubenv")

    def _environment(self) -> dict[str, str]:
        return environment_of(self.system, self._block())

    def _request(self) -> Request:
        """Returns the kind of request that works here.

        Where none does, it returns a NextEntry, so that callers can still inspect and withdraw a request.
        """
        block = self._block()
        return request_for(self.system, self._folder() / "grub.cfg", block) or NextEntry(self.system, block)
