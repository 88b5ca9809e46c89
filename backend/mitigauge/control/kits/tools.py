"""Lists the tools that a kit holds. The lock has their exact files."""

from dataclasses import dataclass

from mitigauge_core.host.kit_format import Program


@dataclass(frozen=True)
class KitTool:
    # It is also the name of its package.
    name: str
    programs: tuple[Program, ...]
    versions: str = ""
    from_pypi: bool = False


def _programs(names: str) -> tuple[Program, ...]:
    return tuple(map(Program, names.split()))


TOOLS = (
    KitTool("postgresql", _programs("postgres initdb psql pgbench pg_isready pg_restore"), "18.*"),
    KitTool("valkey-server", _programs("valkey-server valkey-benchmark valkey-cli")),
    KitTool("nginx", (Program("nginx", "-v"),)),
    KitTool("wrk", (Program("wrk", "-v", exit_status=1),)),
    KitTool("fio", _programs("fio")),
    KitTool("tpchgen-cli", _programs("tpchgen-cli"), ">=4,<5", from_pypi=True),
)
