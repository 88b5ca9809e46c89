"""`catalogue` prints what this host offers, which `mitigauge workloads` and `mitigauge settings` show."""

from __future__ import annotations

import argparse
import json
from dataclasses import asdict

from mitigauge_agent.catalogue import build_catalogue


def catalogue(_: argparse.Namespace) -> None:
    """Prints them as JSON. Unlike `doctor`, it takes a faulty policy as one that allows nothing, as a job would."""
    print(json.dumps(asdict(build_catalogue()), indent=2))
