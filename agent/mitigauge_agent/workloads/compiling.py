"""Compiles a program with the setting's compiler flags, and checks that they left their trace in the binary."""

from __future__ import annotations

import shutil

from mitigauge_agent.host.compiler import THUNK_SYMBOL, Compiler, find_compiler, no_compiler
from mitigauge_agent.host.programs import ask, clean_environment
from mitigauge_agent.workloads.bench import Bench
from mitigauge_core.errors import WorkloadError


def required_compiler() -> Compiler:
    compiler = find_compiler()
    if compiler is None:
        raise WorkloadError(no_compiler())
    return compiler


def setting_flags(bench: Bench, compiler: Compiler) -> list[str]:
    return (compiler.thunk_flags or []) if bench.launch.thunks else compiler.plain_flags


def observe_thunks(bench: Bench, binary: str) -> None:
    symbols = bench.run([_nm(), "--", binary], seconds=600, quiet=True)
    bench.evidence.observe_thunks(sorted(set(THUNK_SYMBOL.findall(symbols))))


def _nm() -> str:
    """Returns the system's `nm`, or else the compiler's own, as for a compiler from conda-forge."""
    if found := shutil.which("nm", path=clean_environment()["PATH"]):
        return found
    compiler = find_compiler()
    named = ask([compiler.path, "-print-prog-name=nm"]) if compiler else None
    return (named or "nm").strip()


def build_program(bench: Bench, name: str, source: str, *flags: str) -> str:
    """Makes ./NAME in the scratch folder, and returns the compiler's version."""
    compiler = required_compiler()
    command = [compiler.path, "-O2", *setting_flags(bench, compiler), "-o", name, "-x", "c", "-", *flags]
    bench.run(command, seconds=300, stdin=source)
    observe_thunks(bench, name)
    return compiler.version
