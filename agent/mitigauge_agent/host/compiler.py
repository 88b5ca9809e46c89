"""Finds the host's C compiler, and the flags that make it build with and without retpoline thunks."""

from __future__ import annotations

import os
import re
import shutil
from dataclasses import dataclass
from functools import lru_cache

from mitigauge_agent.host.packages import install_advice, install_command
from mitigauge_agent.host.programs import ask, stamp_of
from mitigauge_core.protocol import Need, Scalar

THUNK_SYMBOL = re.compile(r"__x86_indirect_thunk\w*|__x86_return_thunk|__llvm_retpoline\w*")
# Without and with thunks, for gcc and for clang. Thunks exclude control-flow protection, so both sides go without it.
_DIALECTS = (
    (["-mindirect-branch=keep", "-mfunction-return=keep"], ["-mindirect-branch=thunk", "-mfunction-return=thunk"]),
    (["-mno-retpoline"], ["-mretpoline"]),
)
_PACKAGES = {
    **dict.fromkeys(("dnf", "zypper", "pacman"), "gcc"),
    **dict.fromkeys(("brew", "pkg"), "llvm"),
    "apt": "gcc libc6-dev",
    "apk": "build-base",
}
_SHARED_FLAGS = ["-fcf-protection=none"]
_INDIRECT_CALL = "#include <stdio.h>\nint call(int (*target)(void)) { return target() + 1; }\n"


@dataclass(frozen=True)
class Compiler:
    path: str
    version: str
    plain_flags: list[str]
    # This is None if the compiler cannot make thunks.
    thunk_flags: list[str] | None


def find_compiler() -> Compiler | None:
    for path in filter(None, map(shutil.which, (os.environ.get("CC", "cc"), "gcc", "clang"))):
        # The headers are a separate package, so the compiler is tried again once they appear.
        if compiler := _inspect(path, stamp_of(path, "/usr/include/stdio.h")):
            return compiler
    return None


def compiler_need(**when: Scalar) -> Need:
    return Need("a C compiler", find_compiler() is not None, install_command(_PACKAGES), when)


def no_compiler() -> str:
    return f"No working C compiler was found. {install_advice(_PACKAGES)}"


@lru_cache(maxsize=8)
def _inspect(path: str, _stamp: object) -> Compiler | None:
    """Tries out a compiler, and returns None if it does not work. The answer is cached until `_stamp` changes."""
    version = ask([path, "--version"])
    if not version or not _assembly(path, []):
        return None
    for plain, thunks in _DIALECTS:
        if THUNK_SYMBOL.search(_assembly(path, thunks + _SHARED_FLAGS)):
            return Compiler(path, version.splitlines()[0], plain + _SHARED_FLAGS, thunks + _SHARED_FLAGS)
    return Compiler(path, version.splitlines()[0], [], None)


def _assembly(path: str, flags: list[str]) -> str:
    return ask([path, "-O2", *flags, "-S", "-o", "-", "-x", "c", "-"], stdin=_INDIRECT_CALL) or ""
