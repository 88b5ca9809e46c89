"""Where the time of a first comparison goes, measured in this process."""

from collections import defaultdict
from contextlib import ExitStack
from statistics import median
from unittest.mock import patch

from sqlalchemy import delete

from mitigauge.insight.analyses import service as comparisons
from mitigauge.insight.answers import findings
from mitigauge.stats.comparison import compare
from mitigauge.stats.estimators.registry import ESTIMATORS
from mitigauge.stats.model import Options
from mitigauge.store.database import connect, transaction
from mitigauge.store.models.results import CachedAnalysis
from mitigauge.store.models.runs import Run
from mitigauge.web.app import create_app
from tests.bench.timing import timed

# The rows of the table in docs/performance.md. A step's time leaves out the steps that it calls.
_STEPS = {
    "reading": [(comparisons, "observations_of"), (comparisons, "asked_of")],
    "pairing": [(findings, "compare")],
    "estimates": [(compare, "Batch"), (ESTIMATORS[Options.method], "infer")],
    "facts": [(compare, "drafts_of")],
    "verdicts": [(compare, "_judged")],
    "words": [(comparisons, "findings_of")],
    "JSON and the cache": [(comparisons, "cached")],
}


def profile_comparison(database_url, run_id, request_seconds):
    create_app()  # for its settings of the garbage collector
    engine = connect(database_url)
    turns = [_one_turn(engine, run_id) for _ in range(15)]
    engine.dispose()
    seconds = {name: median(each[name] for each in turns) for name in _STEPS}
    seconds["the rest"] = request_seconds - sum(seconds.values())
    print("  of which, in ms:", ", ".join(f"{name} {1000 * taken:.0f}" for name, taken in seconds.items()))


def _one_turn(engine, run_id):
    seconds, callers = defaultdict(float), ["the rest"]

    def counted(name, step):
        def wrapped(*arguments):
            callers.append(name)
            taken, outcome = timed(step, *arguments)
            seconds[callers.pop()] += taken
            seconds[callers[-1]] -= taken
            return outcome

        return wrapped

    with transaction(engine) as db, ExitStack() as patches:
        db.execute(delete(CachedAnalysis))
        for name, steps in _STEPS.items():
            for owner, step in steps:
                patches.enter_context(patch.object(owner, step, counted(name, getattr(owner, step))))
        comparisons.analysis_of(db, db.get(Run, run_id), "off")
    return seconds
