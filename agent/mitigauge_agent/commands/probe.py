"""Implements `probe`, which shows the mitigation state of this machine or of a saved capture."""

from __future__ import annotations

import argparse
import json
import re
import sys
from dataclasses import asdict, replace
from pathlib import Path

from mitigauge_agent.host.decoding import decode_file
from mitigauge_agent.state.live import observe_state
from mitigauge_core.errors import AgentError
from mitigauge_core.formats.base import FormatError
from mitigauge_core.protocol import State, Vulnerability
from mitigauge_core.state.differences import knob_levels, switch_levels

_MOST_BYTES = 4 * 1024**2
_UNTOLD = {"meltdown": Vulnerability("unknown", "The file lists no vulnerability, which does not mean there is none.")}


def probe(arguments: argparse.Namespace) -> None:
    state = _read(arguments.capture) if arguments.capture else observe_state()
    print(json.dumps(asdict(state), indent=2) if arguments.json else _table(state))


def _read(path: Path) -> State:
    with path.open("rb") as file:
        content = file.read(_MOST_BYTES + 1)
    if len(content) > _MOST_BYTES:
        raise AgentError(f"{path} is larger than {_MOST_BYTES // 1024**2} MB, which no capture is.")
    try:
        return _saved_state(decode_file(content))
    except UnicodeDecodeError:
        raise AgentError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except FormatError as error:
        raise AgentError(f"{path}: {error}") from None


def _saved_state(text: str) -> State:
    # Imported here, since the idle agent loads every command and has little memory.
    from mitigauge_core.state.saved import read_capture

    state, cautions = read_capture(text)
    for caution in cautions:
        print(f"mitigauge-agent: {caution.message} {caution.advice}", file=sys.stderr)
    return replace(state, vulnerabilities=state.vulnerabilities or _UNTOLD)


def _table(state: State) -> str:
    facts = {
        "kernel": state.kernel,
        "command line": state.cmdline,
        "microcode": state.microcode,
        **switch_levels(state),
        **knob_levels(state),
    }
    width = max(map(len, [*facts, *state.vulnerabilities]))
    lines = [f"{name:{width}}  {each.status:12}  {each.raw}" for name, each in state.vulnerabilities.items()]
    lines = lines or ["This kernel reports no vulnerabilities, which does not mean that it has none."]
    lines += ["", *(f"{name:{width}}  {value or 'unknown'}" for name, value in facts.items())]
    # A capture is somebody else's text, and must not steer the terminal.
    return "\n".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", line) for line in lines)
