"""Finds commands that hand their work to a daemon, which a per-process setting does not reach."""

from __future__ import annotations

import re

from mitigauge_agent.switches.base import Launch
from mitigauge_core.protocol import Caution

_CLIENT = re.compile(
    r"^[^#\n]*?(?<![\w.-])(docker|docker-compose|nerdctl|kubectl|lxc|incus|systemctl|systemd-run)(?=\s)", re.MULTILINE
)


def daemon_cautions(launch: Launch, *scripts: str | None) -> list[Caution]:
    found = _CLIENT.search("\n".join(filter(None, scripts)))
    if not (found and launch.before_exec):
        return []
    message = f"The workload calls {found[1]}, whose daemon does not run under this setting."
    return [Caution("outside_setting", message, "Start the program itself, or measure a setting of the whole machine.")]
