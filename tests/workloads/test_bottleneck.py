"""When the load generator is blamed. The CPU times are synthetic."""

import pytest

from mitigauge_agent.workloads.load import bottleneck_cautions
from mitigauge_core.protocol import CpuUse


@pytest.mark.parametrize(
    ("threads", "generator", "server", "cpus", "told"),
    [
        (1, 0.99, 0.5, 8, "its threads were always busy"),
        (4, 0.99, 0.5, 8, None),
        (16, 1.98, 0.01, 2, "its threads were always busy"),
        (4, 1.2, 0.78, 2, "more of a full machine"),
        (4, 0.6, 1.38, 2, None),
        (1, 0.3, 1.0, 8, None),
    ],
)
def test_the_generator_is_blamed_only_when_it_limits(threads, generator, server, cpus, told):
    uses = [
        CpuUse("generator", "wrk", 4 * generator, 6 * generator, 10, threads),
        CpuUse("server", "nginx", 5 * server, 5 * server, 10),
    ]
    cautions = bottleneck_cautions(uses, cpus)
    assert [(each.code, told in each.message) for each in cautions] == ([("generator_bound", True)] if told else [])
