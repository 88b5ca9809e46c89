"""Reads a workload as it is typed: `NAME[:KEY=VALUE,…]`."""

from __future__ import annotations

from mitigauge_core.protocol import Params, WorkloadRequest
from mitigauge_core.workloads.parameters import LIST_SEPARATOR, ParameterError


def parse_workload(spec: str) -> WorkloadRequest:
    """Splits a spec into the workload's name and its parameters, which stay text until `check_params` types them.

    `query=1,6` is a list, like `query=1+6`.
    """
    name, _, assignments = spec.partition(":")
    if not name.strip() or "=" in name or "," in name:
        raise ParameterError(f"{spec!r} is not a workload. Write one like pgbench:scale=10,seconds=30.")
    params: Params = {}
    key = None
    for item in filter(str.strip, assignments.split(",")):
        before, equals, after = (part.strip() for part in item.partition("="))
        if equals:
            key = before.lower()
            if key in params:
                raise ParameterError(f"{spec!r} gives {key} twice. To measure both, give --workload twice.")
            params[key] = after
        elif key is None:
            raise ParameterError(f"{item.strip()!r} in {spec!r} is not KEY=VALUE.")
        else:
            params[key] = f"{params[key]}{LIST_SEPARATOR}{before}"
    return WorkloadRequest(name.strip(), params)
