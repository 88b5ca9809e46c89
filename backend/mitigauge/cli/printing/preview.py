"""Prints what a run will do to each machine."""

from rich.console import Console
from rich.text import Text

from mitigauge.base.plain_text import printable
from mitigauge.base.spelling import spell_duration
from mitigauge.cli.documents import Json
from mitigauge_core.settings.arguments import spell


def print_preview(estimate: Json, console: Console) -> None:
    def say(line: str, style: str = "") -> None:
        console.print(Text(printable(line), style), soft_wrap=True)

    for machine in estimate["machines"]:
        amounts = [f"{machine['trials']} trials", *_reboots(machine)]
        say(f"{machine['machine']}: {', '.join(amounts)}", "bold")
        for line in summary_lines(machine):
            say(f"  {line}")
        if machine["replaced_arguments"]:
            say(f"  Boot settings replace its own {machine['replaced_arguments']}.")
        for setting in machine["settings"]:
            switches = "; ".join(f"{each['mechanism']} {spell(each['values'])}".strip() for each in setting["switches"])
            say(f"  {setting['name']}: {switches or 'no switches'}{', weakens' if setting['weakens'] else ''}")
            if setting["chosen_because"]:
                say(f"    {setting['chosen_because']}")
            if setting["changes_nothing"]:
                say(f"    Would change nothing. {setting['changes_nothing']}", "yellow")
    if estimate["max_parallel"] and len(estimate["machines"]) > 1:
        say(f"{estimate['max_parallel']} at a time, {time_in_all(estimate)} in all.")
    for line in left_out_lines(estimate["left_out"]):
        say(f"Left out: {line}", "yellow")


def time_in_all(estimate: Json) -> str:
    if estimate["expected_seconds"] is None:
        return f"at least {spell_duration(estimate['least_seconds'])}"
    times = (spell_duration(estimate[name]) for name in ("least_seconds", "expected_seconds"))
    return f"about {' to '.join(dict.fromkeys(times))}"


def summary_lines(machine: Json) -> list[str]:
    return [f"{topic.capitalize()}: {words}" for topic, words in machine["summary"].items()]


def left_out_lines(left_out: list[Json]) -> list[str]:
    return [f"{' on '.join(filter(None, (each['setting'], each['machine'])))}. {each['reason']}" for each in left_out]


def touches_machines(estimate: Json) -> bool:
    """Says whether the run changes a machine or leaves something out, in which case its preview is printed unasked."""
    previews = (setting for machine in estimate["machines"] for setting in machine["settings"])
    return bool(estimate["left_out"]) or any(
        each["mechanism"] not in ("prctl", "compiler") for setting in previews for each in setting["switches"]
    )


def _reboots(machine: Json) -> list[str]:
    proof = f", {machine['proof_reboots']} of them to prove it" if machine["proof_reboots"] else ""
    parts = []
    if machine["reboots"]:
        parts.append(f"{machine['reboots']} reboots ({machine['mechanism']}{proof})")
    if machine["host_reboots"]:
        parts.append(f"{machine['host_reboots']} reboots of {machine['host']}")
    return parts
