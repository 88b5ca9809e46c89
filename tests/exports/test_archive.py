"""A run's way to another instance. `archive-v1` is a real export, with the machine's name and boot line replaced."""

import io
import json
import zipfile
from dataclasses import asdict
from pathlib import Path

import pytest

from mitigauge.base.errors import UserError
from mitigauge.ingest.imports.archive.reading import open_archive
from mitigauge.ingest.imports.archive.survey import survey
from mitigauge.ingest.imports.choices import Choices
from mitigauge.ingest.imports.examples import PUBLISHED
from mitigauge_core.protocol import Usage
from mitigauge_core.rates import Rates
from tests.imports.synthetic import ABORTED, PTI_OFF, PTI_ON, pgbench
from tests.service.scripted_agent import ScriptedAgent, timing

VERSION_1 = Path(__file__).parent / "archive-v1"
USAGE = Usage(1.5, 0.5, 10, 20, 30, 0, rates=Rates(syscalls=120_000.5, context_switches=0.0, busy_cpus=1.25))


def packed(path, edit=lambda name, text: text):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for member in sorted(VERSION_1.iterdir()):
            if (text := edit(member.name, member.read_text())) is not None:
                archive.writestr(member.name, text)
    return path


def imported(service, *arguments):
    ended = service.cli("import", *arguments, "--json")
    assert ended.returncode == 0, ended.stderr
    return json.loads(ended.stdout)


def exported(service, run_id):
    return service.api.get(f"/runs/{run_id}/export", params={"format": "archive"}).raise_for_status().content


def without_keys(archive, member):
    """Keys mean nothing outside their archive."""
    keys = {"key", "trial", "execution", "setting", "job", "snapshot", "state", "host_state"}
    lines = zipfile.ZipFile(io.BytesIO(archive)).read(member).splitlines()
    return sorted(json.dumps({k: v for k, v in json.loads(line).items() if k not in keys}) for line in lines)


def measured_run(service):
    """Synthetic, with a void trial and an excluded one."""
    agent = ScriptedAgent(service)
    run_id = agent.start_run(rounds=5)
    job = agent.poll()
    assert service.api.get(f"/runs/{run_id}/export", params={"format": "archive"}).status_code == 409
    for number, trial in enumerate(job["trials"]):
        samples = timing(10 + number / 7, 11.5, params={"query": 1})
        agent.report(job, trial, samples, status="finished" if number else "void", usage=USAGE).raise_for_status()
    agent.end(job).raise_for_status()
    agent.http.close()
    exclusion = f"/runs/{run_id}/trials/{job['trials'][3]['id']}/exclusion"
    service.api.put(exclusion, json={"reason": "A backup ran."}).raise_for_status()
    return run_id


def run_from_logs(service, folder):
    files = {f"{setting}/{n}.log": pgbench(tps + n) for setting, tps in (("off", 700), ("on", 600)) for n in (1, 2, 3)}
    for name, text in {**files, "on/4.log": ABORTED + pgbench(9), "on/state": PTI_ON, "off/state": PTI_OFF}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return imported(service, folder, "--layout", "{setting}/{sample}.log", "--baseline", "off")["run_id"]


def test_an_empty_instance_gets_the_same_comparisons_states_and_outputs(bare_service, start_bare_service, tmp_path):
    empty = start_bare_service()
    summaries = imported(bare_service, PUBLISHED / "rails-2018.csv", "--baseline", "pre-patch")["run_id"]
    for run_id in (measured_run(bare_service), run_from_logs(bare_service, tmp_path / "travelling"), summaries):
        file = tmp_path / f"{run_id}.zip"
        assert bare_service.cli("export", run_id, "--format", "archive", "-o", file).returncode == 0
        copy = imported(empty, file)
        original = bare_service.api.get(f"/runs/{run_id}/comparisons").json()["comparisons"]
        assert copy["comparisons"] == original != []
        again = exported(empty, copy["run_id"])
        for member in ("results", "executions", "trials", "states", "snapshots", "settings", "log"):
            assert without_keys(again, f"{member}.jsonl") == without_keys(file.read_bytes(), f"{member}.jsonl")
        for service, held_as in ((empty, copy["run_id"]), (bare_service, run_id)):
            repeated = imported(service, file)
            assert (repeated["already_imported"], repeated["run_id"]) == (True, held_as)
    assert empty.api.get("/alarms").json() == []


def test_an_executions_rates_travel_with_it(bare_service):
    archive = zipfile.ZipFile(io.BytesIO(exported(bare_service, measured_run(bare_service))))
    executions = map(json.loads, archive.read("executions.jsonl").splitlines())
    assert [each["usage"]["rates"] for each in executions] == 10 * [asdict(USAGE.rates)]


def test_version_1_opens(bare_service, tmp_path):
    found = imported(bare_service, packed(tmp_path / "any-name"))["comparisons"]
    assert [each["ratio"] for each in found] == pytest.approx([0.971, 0.909, 0.930, 0.968], abs=0.001)
    assert [each["ci_low"] for each in found] == pytest.approx([0.646, 0.484, 0.203, 0.245], abs=0.001)
    assert all(each["verified"] for each in found)


@pytest.mark.parametrize(
    ("member", "edit", "cause"),
    [
        ("mitigauge-archive.json", lambda text: text.replace('"version": 1', '"version": 2'), "newer mitigauge"),
        ("results.jsonl", lambda text: text.partition("\n")[2], "15 of the 16 lines"),
        ("results.jsonl", lambda text: text.replace('"lower"', '"sideways"'), "results.jsonl, line 1: better"),
        ("trials.jsonl", lambda text: text.replace('"setting":"', '"setting":"x'), "not in settings.jsonl"),
        ("states.jsonl", lambda _: None, "states.jsonl is missing"),
    ],
)
def test_a_damaged_archive_names_the_cause(tmp_path, member, edit, cause):
    path = packed(tmp_path / "run.zip", lambda name, text: edit(text) if name == member else text)
    with pytest.raises(UserError, match=cause), open_archive(path, "run.zip") as archive:
        survey(archive, Choices())
