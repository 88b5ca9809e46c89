"""Reads and builds GRUB's environment blocks. The machine's own, grubenv, is changed only by grub-editenv."""

from __future__ import annotations

import os
import re
from pathlib import Path

from mitigauge_agent.loaders.files import digest, read_bytes
from mitigauge_core.host.system import System

SIGNATURE = b"# GRUB Environment Block\n"
EDITORS = ("grub2-editenv", "grub-editenv")

_BLOCK_BYTES = 1024
# Red Hat's and Ubuntu's records of how the last boot went.
_CHANGED_BY_EVERY_BOOT = (
    rb"(?m)^(?:boot_success|boot_indeterminate|"
    rb"recordfail|initrdfail|prev_entry|initrdless_boot_fallback_triggered)=.*\n"
)


def variables_in(block: bytes) -> dict[str, str]:
    # A value with no final newline is matched and then dropped. Otherwise each of its lines would start a new search.
    assignments = re.findall(r"(?ms)^([^#=\n]+)=((?:\\.|[^\\\n])*)(\n)?", os.fsdecode(block))
    return {name: re.sub(r"(?s)\\(.)", r"\1", value) for name, value, ended in assignments if ended}


def environment_of(system: System, block: Path) -> dict[str, str]:
    """Reads a block's variables, including those in the disk sector that `env_block` names.

    Only grub-editenv can find that sector.
    """
    variables = variables_in(read_bytes(system, block) or b"")
    if "env_block" in variables:
        listed = system.run(editor(system), system.path(block), "list")
        variables.update(re.findall(r"(?m)^(\w+)=(.*)$", listed))
    return variables


def editor(system: System) -> str:
    return next(filter(system.which, EDITORS), EDITORS[-1])


def block_with(name: str, value: str) -> bytes:
    return (SIGNATURE + f"{name}={value}\n".encode()).ljust(_BLOCK_BYTES, b"#")


def lasting_digest(block: bytes) -> str:
    """Returns a digest of the block without the variables that every boot changes."""
    return digest(re.sub(_CHANGED_BY_EVERY_BOOT, b"", block).rstrip(b"#"))
