"""Reads the composite.xml of the Phoronix Test Suite."""

import re
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from typing import Any, Callable, Optional

from mitigauge_core.formats.base import FormatError
from mitigauge_core.formats.parsed import ParsedFile, ParsedResult
from mitigauge_core.formats.parsing.figures import Figure, shortened
from mitigauge_core.formats.parsing.json_lists import as_figure, as_item, as_text, decoded
from mitigauge_core.formats.parsing.log_blocks import as_cause, is_script_or_document
from mitigauge_core.formats.parsing.readings import Readings, sampled
from mitigauge_core.formats.parsing.xml_tree import Element, read_element
from mitigauge_core.formats.tools.pts_systems import PtsSystem, read_system
from mitigauge_core.protocol import Better, Params, State

_ROOT = "PhoronixTestSuite"
_START = re.compile(rf"<{_ROOT}[^<>]{{0,200}}>\s*<(?:Generated|System|Result)>")
_DIRECTIONS: dict[str, Better] = {"HIB": "higher", "LIB": "lower"}
_PROFILE_VERSION = re.compile(r"-[0-9]{1,4}\.[0-9]{1,4}\.[0-9]{1,4}$")
_VALUE = re.compile(r"-?[0-9]{0,30}\.?[0-9]{1,30}(?:[eE][-+]?[0-9]{1,2})?")
# Graphs that the suite's modules add, which have no test profile.
_ADDED_GRAPH = re.compile(r"Monitor|Per Watt|Per Dollar|Meta Performance|(?:Geometric|Harmonic) Mean", re.IGNORECASE)


def recognises(excerpt: str) -> bool:
    return _START.search(excerpt) is not None and not is_script_or_document(excerpt)


def parse(text: str, state_of: Callable[[PtsSystem], Optional[State]] = lambda _: None) -> ParsedFile:
    """Reads the results. They get their system's state only if `state_of` is given, as it is in an import."""
    root = read_element(text, _ROOT)
    systems = {element.text_of("Identifier"): read_system(element) for element in root.all("System")}
    states = {name: state_of(system) for name, system in systems.items()}
    processors = {system.facts["cpu_name"] for system in systems.values() if "cpu_name" in system.facts}
    readings = Readings("the Phoronix Test Suite")
    for graph in filter(_is_measurement, root.all("Result")):
        test = _test(graph)
        for entry in _entries(graph):
            name = entry.text_of("Identifier")
            system = systems.get(name, PtsSystem({}))
            machine = system.facts.get("cpu_name", "") if len(processors) > 1 else ""
            run = replace(test, line=entry.line, machine=machine, setting=name, date=system.date)
            _add_entry(readings, replace(run, state=states.get(name), facts=system.facts), entry)
    return replace(
        readings.parsed(),
        facts=_shared_facts(list(systems.values())) if len(processors) < 2 else {},
        state=next(iter(states.values())) if len(states) == 1 else None,
    )


def _is_measurement(graph: Element) -> bool:
    if graph.text_of("DisplayFormat") not in ("BAR_GRAPH", "") or graph.text_of("Proportion") not in _DIRECTIONS:
        return False
    wording = " ".join(graph.text_of(tag) for tag in ("Title", "Description", "Scale"))
    return not (graph.text_of("Parent") or (not graph.text_of("Identifier") and _ADDED_GRAPH.search(wording)))


def _test(graph: Element) -> ParsedResult:
    profile = graph.text_of("Identifier")
    name = _PROFILE_VERSION.sub("", profile.rpartition("/")[2]) or "-".join(graph.text_of("Title").lower().split())
    tags = {"test": "Description", "arguments": "Arguments"}
    params: Params = {key: graph.text_of(tag) for key, tag in tags.items() if graph.text_of(tag)}
    if "arguments" in params:
        params["arguments"] = shortened(graph.text_of("Arguments"))
    unit = graph.text_of("Scale")
    return ParsedResult(
        graph.line,
        # Prefixed, since the suite's pgbench or redis is not run as ours is.
        workload=f"pts-{name}",
        params=params,
        # One test may yield the same description in two units.
        metric=unit.lower() or "result",
        unit=unit,
        better=_DIRECTIONS[graph.text_of("Proportion")],
        tool_version=" ".join(filter(None, (profile, graph.text_of("AppVersion")))) or None,
    )


def _entries(graph: Element) -> Iterator[Element]:
    return (entry for data in graph.all("Data") for entry in data.all("Entry"))


def _add_entry(readings: Readings, run: ParsedResult, entry: Element) -> None:
    value = entry.text_of("Value")
    printed = [each.strip() for each in entry.text_of("RawString").split(":") if each.strip()] or [value]
    if not value:
        error = as_text(as_item(decoded(entry.text_of("JSON"))).get("error")) or "it has no value"
        readings.fail(entry.line, as_cause(f"{run.workload} failed", error))
        return
    figures = [_figure(entry.line, each) for each in printed]
    result = replace(sampled(run, run.metric, run.unit, list(filter(None, figures))), better=run.better)
    readings.add(
        entry.line,
        [result] if result.samples else [],
        "A value is negative or out of range." if None in figures else None,
    )


def _figure(line: int, text: str) -> Optional[Figure]:
    if not _VALUE.fullmatch(text):
        raise FormatError(f"line {line}: the value {text[:40]!r} is not a number.")
    return as_figure(Decimal(text))


def _shared_facts(systems: list[PtsSystem]) -> dict[str, Any]:
    first = systems[0].facts if systems else {}
    return {name: value for name, value in first.items() if all(each.facts.get(name) == value for each in systems)}
