import math
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mitigauge_core.formats.base import FormatError
from tests.support.tool_outputs import OUTPUTS, SERVERS_AND_HARNESSES, shown

TEXTS = {tool: [shown(path) for path in sorted((OUTPUTS / tool).iterdir())] for tool in SERVERS_AND_HARNESSES}
ODD = [
    "",
    "\n",
    "0",
    "-1",
    "1e999",
    "9" * 5000,
    "NaN",
    "null",
    "[",
    "{}",
    '"',
    ",",
    ";",
    ".",
    "\N{SUPERSCRIPT TWO}",
    "<",
]
each_tool = pytest.mark.parametrize("tool", SERVERS_AND_HARNESSES)


def check(module, text):
    module.recognises(text)
    try:
        file = module.parse(text)
    except FormatError as error:
        assert re.fullmatch(r"line \d+: .*\.", str(error), re.DOTALL)  # noqa: PT017
        return
    assert file.results or file.failed_runs
    for result in file.results:
        values = [result.summary.mean, result.summary.stddev] if result.summary else result.samples
        assert values
        assert all(0 <= value < math.inf for value in values)
        assert result.better


@each_tool
def test_only_its_own_parser_recognises_an_output(tool):
    for text in TEXTS[tool]:
        assert [name for name, module in SERVERS_AND_HARNESSES.items() if module.recognises(text)] == [tool]
        assert not SERVERS_AND_HARNESSES[tool].recognises(f"# Notes\n\n```\n{text}\n```\n")


@each_tool
@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(random=st.randoms(use_true_random=False), cut=st.booleans(), noise=st.text(max_size=4))
def test_damaged_output_gives_results_or_a_format_error(tool, random, cut, noise):
    pieces = re.split(r"([0-9.]+|\n)", random.choice(TEXTS[tool]))
    for _ in range(random.randint(0, 6)):
        pieces[random.randrange(len(pieces))] = random.choice([*ODD, noise])
    text = "".join(pieces)
    check(SERVERS_AND_HARNESSES[tool], text[: random.randint(0, len(text))] if cut else text)
