import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mitigauge.base.errors import UserError
from mitigauge.cli.options.workload_spec import parse_workload
from mitigauge_agent.workloads.pgbench import Pgbench, named_scales
from mitigauge_agent.workloads.tpch import Tpch
from mitigauge_core.workloads.parameters import ParameterError, check_params

SCHEMAS = {"pgbench": Pgbench.offer().parameters, "tpch": Tpch.offer().parameters}


def checked(spec):
    request = parse_workload(spec)
    return check_params(request.name, SCHEMAS[request.name], request.params)


@pytest.mark.parametrize(
    ("spec", "name", "value"),
    [
        ("pgbench", "mode", "read-only"),
        ("pgbench:scale=1.0", "scale", 1),
        ("pgbench: Scale = RAM ,", "scale", "ram"),
        ("pgbench:shared_buffers=1024mb", "shared_buffers", "1GB"),
        ("tpch:scale=0.01", "scale", 0.01),
        ("tpch:query=14,1-3,scale=1", "query", "1+2+3+14"),
    ],
)
def test_values_have_one_spelling(spec, name, value):
    assert repr(checked(spec)[name]) == repr(value)


def test_transactions_take_the_place_of_seconds():
    assert "seconds" not in checked("pgbench:transactions=100")


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("pgbench:client=4", "Did you mean clients"),
        ("pgbench:mode=readonly", "Did you mean read-only"),
        ("pgbench:seconds=1,transactions=1", "not both"),
        ("pgbench:scale=0", "at least 1"),
        ("pgbench:scale=1.5", "whole number or buffers or ram or disk"),
        ("pgbench:scale=nan", "whole number"),
        ("pgbench:scale=1,scale=2", "scale twice"),
        ("pgbench:shared_buffers=128", "with a unit"),
        ("pgbench:archive_command=true", "Unknown parameter"),
        ("pgbench:postgres=/tmp", "Unknown postgres"),
        ("pgbench:10", "not KEY=VALUE"),
        ("pgbench,scale=1", "not a workload"),
        ("tpch:query=23", "Unknown query"),
    ],
)
def test_bad_parameters_are_refused_with_the_cause(spec, cause):
    with pytest.raises((ParameterError, UserError), match=cause):
        checked(spec)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.data())
def test_whatever_is_accepted_is_canonical(data):
    workload = data.draw(st.sampled_from(list(SCHEMAS)))
    schema = data.draw(st.sampled_from(SCHEMAS[workload]))
    sizes = st.from_regex(r"[0-9]{1,5} ?[kMG]B", fullmatch=True)
    value = data.draw(st.text() | st.floats() | st.integers(0, 50) | st.booleans() | sizes)
    with contextlib.suppress(ParameterError):
        params = check_params(workload, SCHEMAS[workload], {schema.name: value})
        assert check_params(workload, SCHEMAS[workload], params) == params


@pytest.mark.parametrize(("buffers", "memory"), [(128e6, 2e9), (128e6, 512e9), (16e9, 64e9), (40e9, 64e9)])
def test_named_scales_lie_on_the_right_side_of_each_cache(buffers, memory):
    size = {name: scale * 15.7e6 for name, scale in named_scales(int(buffers), int(memory)).items()}
    assert size["buffers"] < buffers < size["ram"] < memory < size["disk"]
