"""Says in one line how a run's workloads were measured."""

from collections.abc import Iterator, Sequence

from sqlalchemy.orm import Session

from mitigauge.base.grouping import groups_of
from mitigauge.insight.answers.method_words import name_way
from mitigauge.store.models.runs import Run
from mitigauge.store.results.methods import WorkloadMethod, methods_in

_WORDS = {"seconds": "{} s a trial", "milliseconds": "{} ms a sample", "warmup": "{} s of warm-up"}


def method_line(db: Session, run: Run) -> str | None:
    """Returns None if no agent has measured anything in the run."""
    ways = groups_of(methods_in(db, run), lambda each: name_way(each.used))
    return " ".join(map(_sentence, ways)) or None


def _sentence(alike: Sequence[WorkloadMethod]) -> str:
    used, workloads = alike[0].used, []
    for own in groups_of(alike, lambda each: each.workload):
        lengths = ", ".join(_lengths(own))
        workloads.append(f"{own[0].workload} ({lengths})" if lengths else own[0].workload)
    return f"The settings {'took turns' if used.sliced else 'ran'} in {name_way(used)} for {', '.join(workloads)}."


def _lengths(own: Sequence[WorkloadMethod]) -> Iterator[str]:
    """Spells the range of each length that the run chose itself, such as "2 to 30 s a trial"."""
    for name in sorted({name for each in own for name in each.lengths}):
        given = (each.lengths.get(name, each.params.get(name)) for each in own)
        if values := [value for value in given if isinstance(value, int | float)]:
            amount = " to ".join(f"{value:g}" for value in sorted({min(values), max(values)}))
            yield _WORDS.get(name, "{} {name}").format(amount, name=name.removesuffix("s") if amount == "1" else name)
