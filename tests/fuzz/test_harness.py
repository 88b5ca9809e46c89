import random
import re

import pytest

from mitigauge.ingest.readers.registry import FORMATS
from tests.fuzz.mutations import mutated, stretched
from tests.fuzz.search import Search
from tests.fuzz.targets import TARGETS
from tests.fuzz.trying import Target, fault_of


def test_every_format_is_a_target():
    assert {each.name for each in FORMATS} <= TARGETS.keys()


@pytest.mark.parametrize("name", TARGETS)
def test_seeds_and_a_few_mutations_of_them_are_survived(name, tmp_path):
    target, chance = TARGETS[name], random.Random(1)
    inputs = [*target.seeds, *(mutated(chance.choice(target.seeds), target.seeds, chance) for _ in range(10))]
    assert [fault.trace for data in inputs if (fault := fault_of(target, data, tmp_path))] == []


@pytest.mark.parametrize("name", TARGETS)
def test_some_seed_is_read_without_an_error(name, tmp_path):
    strict = Target(TARGETS[name].seeds, TARGETS[name].read)
    assert any(fault_of(strict, seed, tmp_path) is None for seed in strict.seeds)


def test_a_crash_is_kept_once_with_its_input_and_a_clear_error_is_none(tmp_path):
    def inverse(data, folder):
        return 1 / int(data)

    search = Search(Target([b"1"], inverse, (ValueError,)), 1, tmp_path)
    for data in (b"1", b"one", b"0", b"00"):
        search.attempt(data)
    kept = {path.name: path.read_bytes() for path in tmp_path.glob("faults/*.input")}
    assert kept == {"ZeroDivisionError-test_harness-inverse.input": b"0"}


def test_an_error_without_words_is_not_clear(tmp_path):
    def mute(data, folder):
        raise ValueError

    assert fault_of(Target([], mute, (ValueError,)), b"", tmp_path).name == "ValueError-test_harness-mute"


def test_a_long_repeat_shows_a_quadratic_pattern_as_a_hang(tmp_path):
    def quadratic(data, folder):
        return re.compile(rb"[0-9]+ ms").search(data)

    target, chance = Target([b"1"], quadratic, (Exception,)), random.Random(1)
    assert fault_of(target, b"1", tmp_path, seconds=0.1) is None
    faults = (fault_of(target, stretched(b"1", chance), tmp_path, seconds=0.1) for _ in range(20))
    assert next(filter(None, faults)).name == "Hang-test_harness-quadratic"
