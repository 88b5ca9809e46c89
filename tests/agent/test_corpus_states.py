"""Real state files, read from the corpus beside the repository."""

import csv
import json
import tarfile
from argparse import Namespace
from pathlib import Path

import pytest

from mitigauge_agent.commands.probe import probe
from mitigauge_core.formats.parsing.terminal import as_shown
from mitigauge_core.state.saved import format_name, read_saved

CORPUS = Path(__file__).parents[3] / "shared/corpus"
KINDS = {
    "state-sysfs": "sysfs",
    "state-lscpu": "lscpu",
    "state-lscpu-json": "lscpu-json",
    "state-checker": "spectre-meltdown-checker",
    "state-freebsd": "freebsd-sysctl",
}
STATES_IN_STUDIES = ("vulnerabilities.info", "pmap.log", "vm.pmap", "sysctl.log")

pytestmark = pytest.mark.skipif(not CORPUS.is_dir(), reason="needs the shared corpus")


def expected_rows():
    if not CORPUS.is_dir():
        return []
    with (CORPUS / "EXPECTED.tsv").open() as file:
        return [row for row in csv.DictReader(file, delimiter="\t") if row["file"].startswith("state-")]


def shown(content: bytes) -> str:
    return as_shown(content.decode(errors="replace"))


@pytest.fixture(scope="module")
def study_files():
    files = {}
    for path in (CORPUS / "studies").glob("*.tar*"):
        with tarfile.open(path) as archive:
            files |= {each.name: shown(archive.extractfile(each).read()) for each in archive if each.isfile()}
    assert files
    return files


@pytest.mark.parametrize("row", expected_rows(), ids=lambda row: f"{row['file']}:{row['metric']}")
def test_probe_gives_the_expected_status(row, capsys):
    probe(Namespace(capture=CORPUS / row["file"], json=True))
    status = json.loads(capsys.readouterr().out)["vulnerabilities"][row["metric"]]["status"]
    # The corpus's labels have no partial.
    assert status.replace("partial", "mitigated") == row["value"]


def test_each_file_is_of_its_folders_kind_and_no_other_is_a_state():
    for path in CORPUS.rglob("*"):
        if path.is_file() and path.parent.name != "studies":
            assert format_name(shown(path.read_bytes())) == KINDS.get(path.parent.name, ""), path


def test_only_the_state_files_of_studies_give_a_state(study_files):
    for name, text in study_files.items():
        saved = read_saved(text)
        assert bool(saved.state.vulnerabilities) if name.endswith(STATES_IN_STUDIES) else saved is None, name


def test_runs_of_one_setting_have_equal_states_whatever_their_counters(study_files):
    states = {}
    for name, text in study_files.items():
        if name.endswith("pmap.log"):
            state = read_saved(text).state
            assert state == states.setdefault((state.pti, state.pcid), state)
    assert len(states) == 4
