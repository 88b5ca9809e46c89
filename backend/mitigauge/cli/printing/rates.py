"""Prints what was observed on machines."""

from rich.console import Console
from rich.text import Text

from mitigauge.base.grouping import groups_of
from mitigauge.base.plain_text import printable
from mitigauge.base.spelling import list_briefly, spell_value
from mitigauge.cli.documents import Json
from mitigauge.cli.printing.blocks import Row, print_blocks
from mitigauge.cli.printing.times import local_time

_MOST_GROUPS = 5
# Each rate's name in a sentence, and the heading of its column.
_RATES = {
    "syscalls": ("system calls", "syscalls"),
    "context_switches": ("context switches", "switches"),
    "page_faults": ("page faults", "faults"),
    "interrupts": ("interrupts", "interrupts"),
    "vm_exits": ("VM exits", "VM exits"),
    "kernel_cpus": ("kernel time", "kernel s"),
}
_STAGES = {"waiting": "is waiting for the agent, or for a run to end", "observing": "is under way"}


def print_rates(machines: list[Json]) -> None:
    """Prints the rates of each machine and its busiest groups. Then it says what is missing, and why."""
    blocks = [(_heading(each), _rows(each["observation"])) for each in machines if each["observation"]]
    if blocks:
        print_blocks(["each second", *(column for _, column in _RATES.values())], blocks, Console())
    notes = [(note, each["machine"]) for each in machines for note in _notes(each)]
    for alike in groups_of(notes, lambda each: each[0]):
        print(printable(f"{list_briefly(name for _, name in alike)}: {alike[0][0]}"))


def spell_progress(progress: Json | None) -> str:
    """Spells how many of an observation's machines are at each stage."""
    stages = [f"{number:,} {stage}" for stage, number in (progress or {}).items() if number]
    return f"Machines: {', '.join(stages)}." if stages else ""


def _heading(machine: Json) -> str:
    seconds, until = machine["observation"]["seconds"], local_time(machine["ended_at"])
    return printable(f"{machine['machine']}, for {seconds:.0f} s until {until}")


def _rows(observation: Json) -> list[Row]:
    parts = [{"name": "whole machine", "rates": observation["rates"]}, *observation["groups"][:_MOST_GROUPS]]
    return [[Text(printable(part["name"])), *(_cell(part["rates"][key]) for key in _RATES)] for part in parts]


def _cell(rate: float | None) -> Text:
    return Text("-" if rate is None else spell_value(round(rate, 2 if rate < 10 else 0)))


def _notes(machine: Json) -> list[str]:
    request, observation, notes = machine["request"], machine["observation"], []
    if request and request["stage"] == "failed":
        notes.append(f"The last observation failed. {request['problem']}")
    elif request and request["stage"] in _STAGES:
        notes.append(f"An observation of {request['seconds']} s {_STAGES[request['stage']]}.")
    elif not observation:
        notes.append("Nothing has been observed.")
    uncounted = observation["uncounted"] if observation else {}
    for keys in groups_of(uncounted, lambda key: uncounted[key]):
        notes.append(f"Not counted: {list_briefly(map(_name_of, keys), most=len(uncounted))}. {uncounted[keys[0]]}")
    return notes


def _name_of(key: str) -> str:
    rate = key.removeprefix("groups.")
    name = _RATES[rate][0] if rate in _RATES else {"busy_cpus": "busy time", "groups": "services"}.get(rate, rate)
    return name if rate == key else f"{name} by service"
