"""Works out from a workload's parameters how long it takes, and what disk space and tools it needs."""

from __future__ import annotations

import math

from mitigauge_core.protocol import DiskTerm, DurationTerm, Need, Parameter, Params, WorkloadOffer
from mitigauge_core.workloads.parameters import members, size_in_bytes


def seconds_of(terms: list[DurationTerm], offer: WorkloadOffer, params: Params) -> float:
    return sum(term.seconds * _product(term.times, offer, params) for term in terms)


def bytes_of(terms: list[DiskTerm], offer: WorkloadOffer, params: Params) -> float:
    return sum(term.bytes * _product(term.times, offer, params) for term in terms)


def disk_bytes(offer: WorkloadOffer, params: Params) -> float:
    return bytes_of(offer.disk, offer, params)


def needs_of(offer: WorkloadOffer, params: Params) -> list[Need]:
    return [need for need in offer.needs if all(params.get(name) == value for name, value in need.when.items())]


def _product(factors: list[str], offer: WorkloadOffer, params: Params) -> float:
    """Multiplies the factors of one term.

    A factor is a parameter's name, or NAME=VALUE, which is 1 where the parameter has that value and otherwise 0.
    """
    schemas = {schema.name: schema for schema in offer.parameters}

    def amount(factor: str) -> float:
        name, is_condition, value = factor.partition("=")
        if is_condition:
            return 1 if str(params.get(name)) == value else 0
        return _amount(schemas[name], params) if name in schemas else 0.0

    return math.prod(map(amount, factors))


def _amount(schema: Parameter, params: Params) -> float:
    if schema.kind == "list":
        return len(members(schema, params))
    value = params.get(schema.name, 0)
    if not isinstance(value, str):
        return value
    return size_in_bytes(value) if schema.kind == "size" else schema.amounts.get(value, 0.0)


def why_lacking(needs: list[Need]) -> str | None:
    """Names the needs that are missing and how to install them, or returns None if all are met."""
    lacking = [need for need in needs if not need.found]
    if not lacking:
        return None
    # One command for each manager, however many packages.
    wanted: dict[str, list[str]] = {}
    for words in (need.install.split() for need in lacking if need.install):
        wanted.setdefault(" ".join(words[:2]), []).extend(words[2:])
    commands = [f"`{' '.join([start, *dict.fromkeys(packages)])}`" for start, packages in wanted.items()]
    names = [need.name for need in lacking]
    subject, them = (f"{' and '.join(names)} are", "them") if len(names) > 1 else (f"{names[0]} is", "it")
    return f"{subject} not installed." + (f" Install {them} with {' and '.join(commands)}." if commands else "")
