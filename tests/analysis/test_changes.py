"""Changes in words, between states that a guest really reported."""

from pathlib import Path

from mitigauge.insight.states.changes import Situation, changes_between
from mitigauge_agent.commands.probe import _read as read_capture

CAPTURES = Path(__file__).parents[1] / "agent" / "captures"


def texts(before, after):
    situations = (Situation({}, read_capture(CAPTURES / f"{name}.txt")) for name in (before, after))
    return [each.text for each in changes_between(*situations)]


def test_a_status_that_changed_is_named():
    expected = ["kernel arguments lost pti=off", "PTI now on", "meltdown now mitigated"]
    assert texts("haswell--pti-off", "haswell--default") == expected
    assert texts("haswell--default", "haswell--default") == []


def test_another_way_of_mitigating_is_a_change_too():
    assert any(
        text.startswith("retbleed now")
        for text in texts("linux-6.12/skylake-server--default", "linux-6.12/skylake-server--retbleed-stuff")
    )


def test_circumstances_come_before_tools_and_the_unknown_is_no_change():
    before = Situation({"microcode": "0xde", "tool version": "15", "governor": "performance"}, None)
    after = Situation({"microcode": "0xf4", "tool version": "16", "kernel": "6.1"}, None)
    assert [(each.kind, each.text) for each in changes_between(before, after)] == [
        ("microcode", "microcode 0xde → 0xf4"),
        ("other", "tool version 15 → 16"),
    ]
