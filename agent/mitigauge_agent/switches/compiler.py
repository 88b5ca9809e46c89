"""Switches on retpoline thunks in the programs that the agent compiles."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from mitigauge_agent.host.compiler import find_compiler, no_compiler
from mitigauge_agent.switches.base import Launch
from mitigauge_core.protocol import Setting, Switch


class CompilerFlags:
    name = "compiler"
    allowed: Mapping[str, tuple[str, ...]] = {"thunks": ("on",)}

    def as_found(self) -> dict[str, str]:
        return {"binary.thunks": "off"}

    def settings(self) -> list[Setting]:
        return [
            Setting(
                name="retpoline-build",
                description="The workload compiled with retpoline thunks (Spectre v2). Only for compiled workloads.",
                factors={"retpoline-build": "on"},
                switches=[Switch(self.name, {"thunks": "on"})],
                expected={"binary.thunks": "on"},
                compiled_only=True,
                unavailable=_why_unavailable(),
            )
        ]

    @contextmanager
    def applied(self, values: Mapping[str, str], launch: Launch) -> Iterator[None]:
        launch.thunks = "thunks" in values
        yield


def _why_unavailable() -> str | None:
    architecture = os.uname().machine
    if architecture not in ("x86_64", "amd64", "i386", "i686"):
        return f"Retpolines exist only on x86, and this machine is {architecture}."
    compiler = find_compiler()
    if compiler is None:
        return no_compiler()
    return None if compiler.thunk_flags else f"{compiler.version} cannot make thunks; gcc 8 and clang 7 can."
