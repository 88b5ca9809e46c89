"""Works out GRUB's menu and default entry by a dry run of its script, as far as that decides what boots."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Optional

from mitigauge_agent.loaders import efi
from mitigauge_agent.loaders.files import is_file, read_text
from mitigauge_agent.loaders.grub_script import Choice, Command, Loop, ScriptError, Statement, expand, parse
from mitigauge_core.host.system import System

LINUX_COMMANDS = ("linux", "linux16", "linuxefi")

# None is a value that is known only while booting.
Variables = dict[str, Optional[str]]

# With these options of GRUB 2.14's `blscfg`, the menu is still all of /boot/loader/entries.
_USUAL_BLS_OPTIONS = re.compile(r"--enable-fallback|-p|--path|(--path=)?(/boot)?/loader/entries/?")
_DEEPEST_CALL = 8
# Work is counted in characters handled. This is some ten times what a menu of 300 kernels takes.
_MOST_WORK = 10_000_000
_WORK_OF_A_STEP = 100


@dataclass(frozen=True)
class MenuEntry:
    title: str
    id: str
    body: list[Statement]
    unrestricted: bool = False
    # A submenu's entries.
    entries: Optional[list[MenuEntry]] = None
    # False if it depends on something that is known only while booting.
    certain: bool = True


class _Budget:
    """Limits the work of a dry run, since a few lines can call functions, or double a variable, for ever."""

    def __init__(self) -> None:
        self._left = _MOST_WORK

    def spend(self, work: int) -> None:
        self._left -= _WORK_OF_A_STEP + work
        if self._left < 0:
            raise ScriptError("GRUB's configuration cannot be understood: it takes too long to follow. Simplify it.")


@dataclass
class DryRun:
    """Follows grub.cfg without booting, and records the variables and menu entries that it would produce."""

    system: System
    folder: Path
    environment: dict[str, str]
    # The entries that the command `blscfg` adds.
    bls_entries: Callable[[DryRun], list[MenuEntry]]
    variables: Variables = field(default_factory=dict)
    functions: dict[str, list[Statement]] = field(default_factory=dict)
    entries: list[MenuEntry] = field(default_factory=list)
    # What it writes to the environment block, and the files that it reads.
    saved: Variables = field(default_factory=dict)
    sourced: list[Path] = field(default_factory=list)
    # The arguments of the last `linux` command.
    linux: Optional[list[str]] = None
    depth: int = 0
    budget: _Budget = field(default_factory=_Budget)

    def start(self) -> DryRun:
        """Runs grub.cfg. It raises ScriptError if the script cannot be followed."""
        self.variables.update(root=None, grub_cpu=None, cmdpath=None)
        self.variables.update(prefix=str(self.folder), config_directory=str(self.folder))
        self.variables["grub_platform"] = "efi" if efi.booted_by_efi(self.system) else "pc"
        self._source(self.folder / "grub.cfg")
        return self

    def value_of(self, name: str) -> str | None:
        value = self.variables.get(name, "y" if name.startswith("feature_") else "")
        self.budget.spend(len(value or ""))
        return value

    def linux_arguments(self, entry: MenuEntry) -> list[str] | None:
        """Returns the path of the kernel that an entry loads, and then its arguments. It may raise ScriptError."""
        # Functions are skipped, since Ubuntu uses one to pick a graphics argument by the hardware.
        inside = self._fork()
        inside.functions = {}
        inside._run(entry.body)
        return inside.linux

    def default_entry(self) -> MenuEntry | None:
        """Returns the entry that GRUB would boot by default, or None if that cannot be told."""
        default = self.value_of("default")
        if default is None:
            return None
        steps = [step.replace(">>", ">") for step in re.findall(r"(?:>>|[^>])+", default)]
        menu = self.entries
        while (entry := _chosen(menu, steps.pop(0) if steps else "0")) and entry.entries is not None:
            menu = entry.entries
        return entry

    def _fork(self) -> DryRun:
        self.budget.spend(10 * (len(self.variables) + len(self.saved)))
        return replace(self, variables=dict(self.variables), saved=dict(self.saved), sourced=[], entries=[])

    def _run(self, script: list[Statement]) -> bool | None:
        """Runs the statements, and says whether the last one succeeds. None means that this is not known."""
        succeeds = None
        for statement in script:
            succeeds = None
            if isinstance(statement, Command):
                succeeds = self._command(statement)
            elif isinstance(statement, Loop):
                self._either(statement.body, [])
            else:
                self._choose(statement)
        return succeeds

    def _choose(self, choice: Choice) -> None:
        holds = self._run(choice.condition)
        if holds is None:
            self._either(choice.then, choice.otherwise)
        else:
            self._run(choice.then if holds else choice.otherwise)

    def _either(self, first: list[Statement], second: list[Statement]) -> None:
        """Runs both branches of a condition that cannot be decided, and keeps what they agree on."""
        one, other = self._fork(), self._fork()
        one._run(first)
        other._run(second)
        for name, _ in (one.variables.items() | other.variables.items()) - self.variables.items():
            self.variables[name] = one.value_of(name) if one.value_of(name) == other.value_of(name) else None
        self.saved = {name: value for name, value in one.saved.items() if other.saved.get(name) == value}
        sourced_by_other = set(other.sourced)
        self.sourced += [path for path in one.sourced if path in sourced_by_other]
        self.entries += [replace(entry, certain=False) for entry in one.entries + other.entries]
        self.linux = one.linux if one.linux == other.linux else None

    def _command(self, command: Command) -> bool | None:
        self.budget.spend(sum(map(len, command.words)))
        name, *words = command.words
        if command.block is not None:
            self._define(name, words, command.block)
        elif assigned := re.match(r"(\w+)=(.*)", words[0] if name == "set" and words else name, re.DOTALL):
            value = expand([assigned[2]], self.value_of)
            self.variables[assigned[1]] = None if value is None else " ".join(value)
        elif name in LINUX_COMMANDS:
            # The device makes no difference to which kernel it is.
            self.linux = expand([re.sub(r"^\(.*?\)", "", word) for word in words[:1]] + words[1:], self.value_of)
        elif name == "save_env":
            # Whether the environment block can be written is judged by what it is stored on.
            self.saved.update({word: self.value_of(word) for word in words if word.isidentifier()})
            return True
        elif (arguments := expand(words, self.value_of)) is not None:
            if name in ("[", "test"):
                return self._test(arguments[:-1] if name == "[" else arguments)
            self._perform(name, arguments)
        return None

    def _define(self, name: str, words: list[str], block: list[Statement]) -> None:
        if name == "function" and words:
            self.functions[words[0]] = block
        elif name in ("menuentry", "submenu"):
            arguments = [part for word in words for part in expand([word], self.value_of) or []]
            title = next(iter(arguments), "")
            identifier = re.search(r"\0--id[\0=]([^\0]*)", "\0".join(arguments))
            entries = None
            if name == "submenu":
                inside = self._fork()
                inside._run(block)
                entries = inside.entries
            self.entries.append(
                MenuEntry(title, identifier[1] if identifier else title, block, "--unrestricted" in arguments, entries)
            )

    def _perform(self, name: str, arguments: list[str]) -> None:
        if name == "load_env" and ("-f" not in arguments or any(each.endswith("grubenv") for each in arguments)):
            self.variables.update(self.environment)
        elif name == "unset":
            self.variables.update(dict.fromkeys(arguments, ""))
        elif name in ("source", ".") and arguments and Path(arguments[0]).is_relative_to(self.folder):
            self._source(Path(arguments[0]))
        elif name == "blscfg":
            if not all(map(_USUAL_BLS_OPTIONS.fullmatch, arguments)):
                raise ScriptError(f"`blscfg {' '.join(arguments)}` cannot be followed. Use /boot/loader/entries alone.")
            self.entries += self.bls_entries(self)
        elif name in self.functions:
            self._call(self.functions[name])

    def _source(self, path: Path) -> None:
        self.sourced.append(path)
        text = read_text(self.system, path)
        self.budget.spend(len(text))
        try:
            script = parse(text)
        except ScriptError as error:
            raise ScriptError(f"{path} cannot be understood: {error}. Correct it.") from None
        self._call(script)

    def _call(self, script: list[Statement]) -> None:
        if self.depth == _DEEPEST_CALL:
            raise ScriptError(f"{self.folder}/grub.cfg cannot be understood: it calls itself. Correct it.")
        self.depth += 1
        try:
            self._run(script)
        except RecursionError:
            raise ScriptError(f"{self.folder}/grub.cfg cannot be understood: it is nested too deeply.") from None
        self.depth -= 1

    def _test(self, terms: list[str]) -> bool | None:
        """Evaluates the arguments of GRUB's `test` command. None means that the result is not known."""
        for operator, decisive in (("-o", True), ("-a", False)):
            if operator in terms:
                cuts = [-1, *(at for at, term in enumerate(terms) if term == operator), len(terms)]
                sides = [self._test(terms[before + 1 : after]) for before, after in zip(cuts, cuts[1:])]
                if decisive in sides:
                    return decisive
                return None if None in sides else not decisive
        if len(terms) < 2:
            return any(terms)
        if len(terms) == 3 and terms[1] in ("=", "==", "!="):
            return terms[0] != terms[2] if terms[1] == "!=" else terms[0] == terms[2]
        if len(terms) == 2 and terms[0] in ("-n", "-z"):
            return terms[1] != "" if terms[0] == "-n" else terms[1] == ""
        if len(terms) == 2 and terms[0] in ("-e", "-f", "-s") and Path(terms[1]).is_relative_to(self.folder):
            # custom.cfg is there whenever we are armed, and reading a missing one changes nothing.
            return Path(terms[1]) == self.folder / "custom.cfg" or is_file(self.system, Path(terms[1]))
        return None


def flattened(menu: list[MenuEntry], above: str = "") -> list[tuple[str, MenuEntry]]:
    """Lists every entry that is not a submenu, each paired with the name by which `default` would select it."""
    found = []
    for entry in menu:
        name = above + entry.id.replace(">", ">>")
        found += [(name, entry)] if entry.entries is None else flattened(entry.entries, f"{name}>")
    return found


def _chosen(menu: list[MenuEntry], wanted: str) -> MenuEntry | None:
    """Returns the entry that an id, title or position selects, or None if that cannot be told."""
    for entry in menu:
        if wanted in (entry.id, entry.title):
            return entry if entry.certain else None
    # Some builds of GRUB look for a name inside submenus, and some do not.
    if any(wanted in (entry.id, entry.title) for _, entry in flattened(menu)):
        return None
    position = int(wanted) if re.fullmatch(r"[0-9]{1,9}", wanted) else 0
    # What GRUB cannot find means the first entry.
    counted = menu[: position + 1] if position < len(menu) else menu[:1]
    return counted[-1] if counted and all(entry.certain for entry in counted) else None
