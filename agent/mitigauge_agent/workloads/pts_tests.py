"""Finds the tests that a Phoronix Test Suite has installed, and chooses their options."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from mitigauge_agent.host.definitions import DefinitionError, as_record, read_table
from mitigauge_agent.host.folders import config_folder
from mitigauge_agent.host.programs import ask, stamp_of
from mitigauge_core.errors import WorkloadError
from mitigauge_core.formats.base import FormatError
from mitigauge_core.formats.parsing.xml_tree import Element, read_element
from mitigauge_core.host.accounts import is_root

_IDENTIFIER = re.compile(r"[A-Za-z0-9][\w.-]*/[A-Za-z0-9][\w.+-]*", re.ASCII)
_VERSION = re.compile(r"-[0-9]+\.[0-9]+\.[0-9]+$")
# The suite takes a leading number for a position, and splits at these signs.
_PLAIN_NAME = re.compile(r"[A-Za-z][^,;=]*")
# The suite fills these menus from the machine.
_FILLED_MENU = re.compile(r"auto-(?:resolution|disk|removable).*|ram-capacity")
_THREAD_MENUS = ("cpu-threads", "cpu-physical-threads")
# The workloads' account may have put anything in these files, so that account reads them, and root does not.
_READ_IF_USABLE = 'test -w "$1" && test -w "$1/../.." && test -f "$0" && head -c 1000000 "$0"'


@dataclass(frozen=True)
class PtsConfig:
    """Holds what the host's owner may say in pts.toml."""

    # The folder that holds installed-tests and test-profiles.
    folder: str = ""
    # Answers to the options that have no menu, keyed by NAME.OPTION.
    answers: dict[str, str] = field(default_factory=dict)

    @property
    def path(self) -> Path:
        return Path(self.folder or ("/var/lib/mitigauge-pts" if is_root() else Path.home() / ".phoronix-test-suite"))


def config_file() -> Path:
    return config_folder() / "pts.toml"


def read_config() -> PtsConfig:
    try:
        config = as_record(PtsConfig, read_table(config_file())) if config_file().exists() else PtsConfig()
        if not config.path.is_absolute():
            raise DefinitionError("its folder must be absolute")
        if any(re.search("[;=]", answer) for answer in config.answers.values()):
            raise DefinitionError("the suite takes no answer that holds ; or =")
    except DefinitionError as error:
        raise WorkloadError(f"{config_file()} cannot be used: {error}.") from None
    return config


@dataclass(frozen=True)
class Option:
    identifier: str
    # Maps our word for each menu entry to what the suite is told.
    entries: dict[str, str]


@dataclass(frozen=True)
class InstalledTest:
    identifier: str
    options: list[Option]

    @property
    def choices(self) -> list[str]:
        return [word for option in self.options for word in option.entries]

    def preset_options(self, chosen: list[str], answers: dict[str, str]) -> str:
        """Returns the suite's PRESET_OPTIONS for the chosen entries.

        It answers every option, since the suite would otherwise ask, and go on asking although its input is closed.
        """
        # Other tests' entries may be among them, as with `all`.
        if chosen and set(chosen).isdisjoint(self.choices):
            known = ", ".join(self.choices) or "none"
            raise WorkloadError(f"{self.identifier} has no option {chosen[0]}. It has: {known}.")
        name = _VERSION.sub("", self.identifier)
        return ";".join(f"{name}.{each.identifier}={self._answer(each, chosen, answers)}" for each in self.options)

    def _answer(self, option: Option, chosen: list[str], answers: dict[str, str]) -> str:
        key = f"{_short_name(self.identifier)}.{option.identifier}"
        if option.entries:
            picked = [told for word, told in option.entries.items() if word in chosen]
            return ",".join(picked) or next(iter(option.entries.values()))
        if key in answers:
            return answers[key]
        if option.identifier in _THREAD_MENUS:
            # No entry has this name, so the suite takes its default: the last, which is every CPU.
            return "default"
        if _FILLED_MENU.fullmatch(option.identifier):
            return "0"
        raise WorkloadError(f'{self.identifier} asks for a value. Give "{key}" under [answers] in {config_file()}.')


def installed_tests(folder: Path) -> dict[str, InstalledTest]:
    """Finds the tests that the workloads' account can run. It starts a process only for a test that has changed."""
    found = {}
    for record in sorted(folder.glob("installed-tests/*/*/pts-install.json")):
        identifier = "/".join(record.parts[-3:-1])
        definition = folder / "test-profiles" / identifier / "test-definition.xml"
        try:
            stamp = stamp_of(record, record.parents[0], record.parents[2], definition)
        except OSError:
            continue
        if _IDENTIFIER.fullmatch(identifier) and (test := _read_test(identifier, record, definition, stamp)):
            found[identifier] = test
    return found


@lru_cache(maxsize=1024)
def _read_test(identifier: str, record: Path, definition: Path, _stamp: object) -> InstalledTest | None:
    def read(file: Path) -> str:
        return ask(["/bin/sh", "-c", _READ_IF_USABLE, file, record.parent]) or ""

    try:
        status = json.loads(read(record))["test_installation"].get("status", "INSTALLED")
        root = read_element(read(definition), "PhoronixTestSuite")
    except (FormatError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None
    # The suite would call sudo for a test that needs root.
    needs_root = any(each.text_of("RequiresRoot").upper() in ("TRUE", "1") for each in root.all("TestProfile"))
    if status != "INSTALLED" or needs_root:
        return None
    options = [option for settings in root.all("TestSettings") for option in settings.all("Option")]
    return InstalledTest(identifier, [_option(_short_name(identifier), each) for each in options])


def _option(test: str, element: Element) -> Option:
    identifier = element.text_of("Identifier")
    names = [entry.text_of("Name") for menu in element.all("Menu") for entry in menu.all("Entry")]
    entries: dict[str, str] = {}
    if identifier not in _THREAD_MENUS and not _FILLED_MENU.fullmatch(identifier):
        for position, name in enumerate(names):
            word = f"{_slug(test)}.{_slug(identifier)}:{_slug(name)}"
            word += f"-{position + 1}" if word in entries else ""
            # By name where possible: the suite drops entries that this machine cannot run, which moves the others.
            entries[word] = name if _PLAIN_NAME.fullmatch(name) else str(position)
    return Option(identifier, entries)


def _short_name(identifier: str) -> str:
    return _VERSION.sub("", identifier.partition("/")[2])


def _slug(text: str) -> str:
    return "-".join(re.findall(r"[a-z0-9.]+", text.lower()))
