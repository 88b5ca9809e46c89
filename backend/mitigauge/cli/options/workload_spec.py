"""Reads and writes a workload in the form that `--workload` takes: `NAME[:KEY=VALUE,…]`."""

from mitigauge.base.errors import UserError
from mitigauge_core.protocol import Params, WorkloadRequest
from mitigauge_core.workloads import spec as workload_spec
from mitigauge_core.workloads.parameters import ParameterError


def parse_workload(spec: str) -> WorkloadRequest:
    try:
        return workload_spec.parse_workload(spec)
    except ParameterError as error:
        raise UserError(str(error)) from None


def spell_workload(name: str, params: Params) -> str:
    assignments = ",".join(f"{key}={value}" for key, value in params.items())
    return ":".join(part for part in (name, assignments) if part)
