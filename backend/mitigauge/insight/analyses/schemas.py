"""Describes the findings of a stored run, with the revision of the run that they were computed from."""

import uuid
from dataclasses import dataclass

from mitigauge.insight.answers.model import AttributionFindings, Findings


@dataclass(frozen=True)
class RunAnalysis(Findings):
    run_id: uuid.UUID
    revision: int


@dataclass(frozen=True)
class RunAttribution(AttributionFindings):
    run_id: uuid.UUID
    revision: int
