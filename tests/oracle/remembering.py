"""Saves the largest sweep from reading each recorded state and each command line again for every pair of them."""

import sys
from functools import cache

from mitigauge_core.settings import arguments, verification


def remember_readings(monkeypatch):
    """Makes the functions that only read a state or a line compute each answer once. The smaller sweeps go without."""
    for function in (verification.observations, verification.as_found, verification._on_request):
        _replace(monkeypatch, function, _once_for_each_state(function))
    _replace(monkeypatch, arguments.mitigation_arguments, cache(arguments.mitigation_arguments))


def _once_for_each_state(function):
    answers = {}

    def remembered(state):
        if id(state) not in answers:
            answers[id(state)] = state, function(state)  # the state is kept, so that no other gets its id
        return answers[id(state)][1]

    return remembered


def _replace(monkeypatch, function, remembered):
    """Patches every module that has imported it. Each caller gets a copy, since some change what they are given."""
    for name, module in list(sys.modules.items()):
        if name.startswith(("mitigauge", "tests.oracle")) and vars(module).get(function.__name__) is function:
            monkeypatch.setattr(module, function.__name__, lambda given: dict(remembered(given)))
