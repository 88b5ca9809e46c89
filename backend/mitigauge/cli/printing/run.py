"""Prints a run: its comparisons, what was in force, and all that went wrong."""

from collections import Counter
from collections.abc import Sequence

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from mitigauge.base.grouping import groups_of
from mitigauge.base.plain_text import printable
from mitigauge.cli.connection.client import Client
from mitigauge.cli.documents import Json, print_json
from mitigauge.cli.options.cost_limit import LimitOptions, exit_status
from mitigauge.cli.options.workload_spec import spell_workload
from mitigauge.cli.printing.answers import print_answer, print_file_warnings
from mitigauge.cli.printing.attributions import print_attributions
from mitigauge.cli.printing.preview import left_out_lines
from mitigauge.cli.printing.tables import print_comparisons

_NO_LIMIT = LimitOptions()


def print_run(
    client: Client,
    run: Json,
    as_json: bool,
    analysis_options: Json,
    *,
    limiting: LimitOptions = _NO_LIMIT,
    extra: Json | None = None,
    file_warnings: Sequence[Json] = (),
    control: bool = False,
) -> int:
    """Prints a run as text or as JSON, and returns the exit status for `--max-cost`.

    `extra` is merged into the JSON document. `file_warnings` are printed beside the run's own warnings.
    `control` lists the noise control's rows.
    """
    analysis = client.get(f"/runs/{run['id']}/comparisons", **analysis_options)
    judgement = limiting.judge(analysis)
    attribution = (
        client.get(f"/runs/{run['id']}/attribution", **analysis_options) if run["stopping"] == "screening" else {}
    )
    if as_json:
        about = {
            key: run[key]
            for key in ("name", "state", "credit", "not_applicable", "left_out", "problems", "notice", "jobs", "method")
        }
        warnings = {"warnings": [*file_warnings, *analysis["warnings"]]}
        print_json({**attribution, **analysis, **about, **(extra or {}), **warnings})
        return exit_status(judgement)
    console = Console()
    progress = run["progress"]
    stage = f"{run['state']}, {progress['trials_done']} of {progress['trials']} trials"
    console.print(Text(printable(f"{run['name']}: {'imported' if run['kind'] == 'imported' else stage}"), "bold"))
    if run["credit"]:
        console.print(Text(printable(f"Measured by: {run['credit']}"), "dim"), soft_wrap=True)
    if run["method"]:
        console.print(Text(printable(run["method"]), "dim"), soft_wrap=True)
    console.print(Text(f"{client.url}/runs/{run['id']}\n", "dim"), soft_wrap=True)
    print_answer(analysis["answer"], console)
    if attribution.get("attributions"):
        print_attributions(attribution, console)
    else:
        print_comparisons(analysis, console, control)
    print_file_warnings(file_warnings, console)
    _print_list(
        console, "Stages", [f"{job['machine']}: {job['conclusion']}" for job in run["jobs"] if job["conclusion"]]
    )
    if analysis_options.get("method") == "ministat" and analysis["comparisons"]:
        question = {"baseline": analysis["baseline"], "skip_first": analysis_options.get("skip_first")}
        print("\n" + client.get_text(f"/runs/{run['id']}/ministat", **question), end="")
    trials = client.get(f"/runs/{run['id']}/trials", baseline=analysis["baseline"], repeats=False)
    _print_list(console, "Observed in the finished trials", _observed(trials, analysis["baseline"]))
    _print_list(
        console, "Not run", [*(each["reason"] for each in run["not_applicable"]), *left_out_lines(run["left_out"])]
    )
    _print_list(console, "Proof of restoration", _proofs(run["jobs"]))
    _print_list(console, "Problems", [*_problems(run["problems"]), *_changed_machines(run["jobs"])], "red")
    _print_list(console, "Note", [run["notice"]] if run["notice"] else [])
    if run.get("extendable") and any(map(_needs_rounds, analysis["comparisons"])):
        console.print(Text(f"\nTo add rounds to this run: mitigauge extend {run['id'][:8]}"), soft_wrap=True)
    return exit_status(judgement)


def _needs_rounds(comparison: Json) -> bool:
    return bool(comparison["primary"] and comparison["rounds_to_settle"] and comparison["relation"] != "control")


def _observed(trials: list[Json], baseline: str | None) -> list[str]:
    """Describes the baseline's state on each machine, and how each other setting differed from it."""
    observed = [each for each in trials if each["status"] == "finished" and each["state"]]
    observed.sort(key=lambda each: (each["machine"], each["setting"] != baseline))  # each machine's baseline first
    lines = []
    for own in groups_of(observed, lambda each: (each["machine"], each["setting"])):
        first, words = own[0], []
        if baseline in (None, first["setting"]):
            words += [f"{name} {level}" for name, level in _machine_levels(first["state"]).items()]
            if first["host_state"]:
                words += [f"host's {name} {level}" for name, level in _machine_levels(first["host_state"]).items()]
        words += [text for each in own for text in each["differences"]]
        described = ", ".join(dict.fromkeys(words)) or "as under the baseline"
        lines.append(f"{first['setting']} on {first['machine']}: {described}")
    return lines


def _machine_levels(state: Json) -> dict[str, str]:
    switched = {
        name.upper(): "on" if state[name] else "off" for name in ("pti", "pcid", "smt") if state[name] is not None
    }
    vulnerable = sum(each["status"] == "vulnerable" for each in state["vulnerabilities"].values())
    return {"kernel": state["kernel"] or "unknown", **switched, "vulnerable to": str(vulnerable)}


def _proofs(jobs: list[Json]) -> list[str]:
    """Lists the restoration checks of the jobs that changed their machine.

    Any other job has just one check, that no process is left.
    """
    return [
        f"{job['machine']}, {check['subject'].lower()}: {'' if check['passed'] else 'FAILED. '}{check['detail']}"
        for job in jobs
        if len(job["checks"]) > 1
        for check in job["checks"]
    ]


def _problems(problems: list[Json]) -> list[str]:
    """Lists the run's problems. A problem that occurred in many trials takes one line."""
    counts = Counter(
        (each["machine"], each["setting"], spell_workload(each["workload"] or "", each["params"]), each["message"])
        for each in problems
    )
    return [
        f"{', '.join(filter(None, where))}: {message}" + (f" ({count} trials)" if count > 1 else "")
        for (*where, message), count in counts.items()
    ]


def _changed_machines(jobs: list[Json]) -> list[str]:
    """Lists the machines whose state changed although their job switched nothing."""
    changed = [job["machine"] for job in jobs if job["state_unchanged"] is False and len(job["checks"]) <= 1]
    return [f"{machine}: its state after the run differs from its state before." for machine in changed]


def _print_list(console: Console, title: str, lines: list[str], style: str = "bold") -> None:
    if lines:
        console.print(Text(f"\n{title}", style))
    for line in dict.fromkeys(lines):
        console.print(Padding.indent(Text(printable(line)), 2))
