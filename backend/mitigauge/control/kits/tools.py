"""What a kit is for. The lock has the exact files."""

from dataclasses import dataclass

from mitigauge_core.host.kit_format import Program


@dataclass(frozen=True)
class Tool:
    # Its package's name, too.
    name: str
    programs: tuple[Program, ...]
    versions: str = ""
    from_pypi: bool = False


def _programs(names: str) -> tuple[Program, ...]:
    return tuple(map(Program, names.split()))


TOOLS = (
    Tool("postgresql", _programs("postgres initdb psql pgbench pg_isready pg_restore"), "18.*"),
    Tool("valkey-server", _programs("valkey-server valkey-benchmark valkey-cli")),
    Tool("nginx", (Program("nginx", "-v"),)),
    Tool("wrk", (Program("wrk", "-v", exit_status=1),)),
    Tool("fio", _programs("fio")),
    Tool("tpchgen-cli", _programs("tpchgen-cli"), ">=4,<5", from_pypi=True),
)
