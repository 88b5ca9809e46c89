"""`run`: works for the service until told to stop."""

from __future__ import annotations

import argparse
import contextlib
import logging

from mitigauge_agent.commands.folders import workspace_of
from mitigauge_agent.host.memory import start_afresh
from mitigauge_agent.runner.loop import Agent
from mitigauge_core.host.stop_signals import interrupt_on_stop_signals


def run(arguments: argparse.Namespace) -> None:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S")
    interrupt_on_stop_signals()
    with contextlib.suppress(KeyboardInterrupt):
        Agent(arguments.data_dir, workspace_of(arguments)).run(after_job=start_afresh)
