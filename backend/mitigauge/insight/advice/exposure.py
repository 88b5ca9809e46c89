"""Describes the attacks that a state leaves open, with their titles and CVE ids."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from mitigauge.control.coverage import vectors
from mitigauge.control.coverage.holes import WITHIN_SPECTRE_V2, depends_on_host_smt, holes_in
from mitigauge.control.coverage.vectors import Use, Vector
from mitigauge.insight.fleet.vulnerabilities import EXPLANATIONS
from mitigauge_core.protocol import State

_NAMES = {each.name: (each.title, each.cves) for each in EXPLANATIONS} | {
    "spectre_v2": ("Spectre variant 2", ["CVE-2017-5715", "CVE-2022-26373"]),
    "spectre_v2_user": ("Spectre variant 2 between processes", ["CVE-2017-5715"]),
    "bhi": ("Branch History Injection", ["CVE-2022-0001", "CVE-2022-0002", "CVE-2024-2201"]),
}


@dataclass(frozen=True)
class Exposure:
    name: str
    title: str
    cves: list[str]
    vectors: list[Vector]
    # The kernel's words, or why there are none.
    evidence: str
    on_host: bool = False

    def matters_to(self, use: Use) -> bool:
        # Whoever runs code in this guest, its host may also run guests that are not trusted.
        attackers = "guests" if self.on_host and use != "tenants" else use
        return not vectors.needs(attackers, self.name).isdisjoint(self.vectors)

    @property
    def reported_as(self) -> str:
        """Gives the name of the file in sysfs that reports it."""
        return "spectre_v2" if self.name in WITHIN_SPECTRE_V2 else self.name

    @property
    def title_and_place(self) -> str:
        return f"{self.title} on its host" if self.on_host else self.title

    @property
    def depends_on_host_smt(self) -> bool:
        return depends_on_host_smt(self.evidence)


def count_openings(exposures: Iterable[Exposure]) -> int:
    """Counts the attack vectors that are open, over all vulnerabilities."""
    return sum(len(each.vectors) for each in exposures)


def exposures_of(state: State | None, facts: Mapping[str, Any] = {}, host_smt: bool | None = None) -> list[Exposure]:
    """Lists the vulnerabilities that a state leaves open, with their attack vectors.

    `facts` are the machine's. `host_smt` says whether a guest's host has sibling threads, if that was observed.
    """
    if state is None:
        return [Exposure("unverified", "Any vulnerability", [], list(vectors.IN_ORDER), "No state was observed.")]
    return [
        Exposure(name, *_NAMES.get(name, (name, [])), [each for each in vectors.IN_ORDER if each in own], evidence)
        for name, own, evidence in holes_in(state, facts, host_smt)
    ]
