"""Saved outputs of benchmark tools, and ways to look into what they are read as."""

from pathlib import Path

from mitigauge.ingest.readers import pts
from mitigauge_core.formats.parsing.terminal import as_shown
from mitigauge_core.formats.tools import ab, fio, google_benchmark, hyperfine, perf_stat, redis_benchmark, wrk

OUTPUTS = Path(__file__).parents[1] / "formats" / "outputs"
SERVERS_AND_HARNESSES = {
    module.__name__.rpartition(".")[2]: module
    for module in (pts, fio, google_benchmark, hyperfine, wrk, ab, redis_benchmark, perf_stat)
}


def shown(path):
    return as_shown(path.read_bytes().decode(errors="replace"))


def output(name):
    return shown(OUTPUTS / name)


def results_of(file, metric, **params):
    return [each for each in file.results if each.metric == metric and params.items() <= each.params.items()]


def result_of(file, metric, **params):
    (result,) = results_of(file, metric, **params)
    return result


def only_failure(file):
    assert not file.results
    (failed,) = file.failed_runs
    return failed
