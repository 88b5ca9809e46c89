"""Parses, writes and quotes GRUB's scripts."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Optional, Union

from mitigauge_core.errors import AgentError


@dataclass(frozen=True)
class Command:
    # The words are kept as written, with their quotes.
    words: list[str]
    block: Optional[list[Statement]] = None


@dataclass(frozen=True)
class Choice:
    """An `if` statement. An `elif` is another Choice inside `otherwise`."""

    condition: list[Statement]
    then: list[Statement]
    otherwise: list[Statement]


@dataclass(frozen=True)
class Loop:
    # Everything before `do`, starting with `for`, `while` or `until`.
    head: list[Statement]
    body: list[Statement]


Statement = Union[Command, Choice, Loop]


class ScriptError(AgentError):
    """A GRUB script cannot be parsed or followed."""


_QUOTED = r"""'[^']*'|"(?:\\.|[^"\\])*\""""
_VARIABLE = r"\$\{[^{}]*\}|\$\w+"
_TOKEN = rf"""(?:[ \t\r]|\\\n)+|#[^\n]*|([\n;{{}}]|(?:{_QUOTED}|{_VARIABLE}|\\.|[^ \t\r\n;{{}}'"\\])+)|(.)"""
_SEPARATORS = ("\n", ";")
_CLOSERS = ("then", "elif", "else", "fi", "do", "done", "}")
_DEEPEST = 50


def parse(text: str) -> list[Statement]:
    """Parses a script into its statements, or raises ScriptError."""
    tokens = []
    for token, stray in re.findall(_TOKEN, text, re.DOTALL):
        if stray:
            raise ScriptError(f"a {stray} is not closed")
        if token:
            tokens.append(token)
    return _statements(["", *reversed(tokens)], ("",), 0)[0]


def _statements(stack: list[str], closers: tuple[str, ...], depth: int) -> tuple[list[Statement], str]:
    """Takes tokens from the end of `stack`, up to one of `closers`. The empty token ends the text."""
    if depth > _DEEPEST:
        raise ScriptError("it is nested too deeply")
    found: list[Statement] = []
    while (token := stack.pop()) not in closers:
        if not token or token in _CLOSERS:
            raise ScriptError(f"`{token}` is out of place" if token else f"`{closers[-1]}` is missing")
        if token == "if":
            found.append(_choice(stack, depth + 1))
        elif token == "{":
            owner = found.pop() if found else None
            if not isinstance(owner, Command):
                raise ScriptError("`{` is out of place")
            found.append(Command(owner.words, _statements(stack, ("}",), depth + 1)[0]))
        elif token not in _SEPARATORS:
            command = Command([token])
            while stack[-1] not in ("", "{", "}", *_SEPARATORS):
                command.words.append(stack.pop())
            if token in ("for", "while", "until"):
                head = [command, *_statements(stack, ("do",), depth + 1)[0]]
                found.append(Loop(head, _statements(stack, ("done",), depth + 1)[0]))
            else:
                found.append(command)
    return found, token


def _choice(stack: list[str], depth: int) -> Choice:
    condition, _ = _statements(stack, ("then",), depth)
    then, closer = _statements(stack, ("elif", "else", "fi"), depth)
    if closer == "elif":
        return Choice(condition, then, [_choice(stack, depth + 1)])
    return Choice(condition, then, _statements(stack, ("fi",), depth)[0] if closer == "else" else [])


def lines(script: list[Statement], edit: Callable[[Command], Command | None]) -> Iterator[str]:
    """Yields the script's lines, with each command replaced by what `edit` returns, or left out if that is None."""

    def inline(part: list[Statement]) -> str:
        return "\n".join(lines(part, edit)) or "true"

    def indented(part: list[Statement]) -> list[str]:
        return [f"  {line}" for line in list(lines(part, edit)) or ["true"]]

    for statement in script:
        if isinstance(statement, Choice):
            yield from (f"if {inline(statement.condition)}; then", *indented(statement.then))
            if statement.otherwise:
                yield from ("else", *indented(statement.otherwise))
            yield "fi"
        elif isinstance(statement, Loop):
            yield from (f"{inline(statement.head)}; do", *indented(statement.body), "done")
        elif command := edit(statement):
            if command.block is None:
                yield " ".join(command.words)
            else:
                yield from (" ".join([*command.words, "{"]), *indented(command.block), "}")


def expand(words: list[str], value_of: Callable[[str], str | None]) -> list[str] | None:
    """Expands quotes and variables into the arguments that a command receives.

    It returns None if they depend on a variable whose value is not known.
    """
    fields: list[str] = []
    for word in words:
        # NUL, which no script holds, marks where an unquoted variable splits the word.
        text, has_quotes = "", False
        for piece in re.findall(rf"{_QUOTED}|{_VARIABLE}|\\.|[^'\"\\$]+|\$", word, re.DOTALL):
            has_quotes |= piece[0] in "'\""
            value = _expand_piece(piece, value_of)
            if value is None:
                return None
            text += value
        if parts := [field for field in text.split("\0") if field]:
            fields += parts
        elif has_quotes:
            fields.append("")
    return fields


def _expand_piece(piece: str, value_of: Callable[[str], str | None]) -> str | None:
    if piece[0] == "'":
        return piece[1:-1]
    if piece[0] == "\\":
        return piece[1:].strip("\n")
    if piece[0] == "$" and len(piece) > 1:
        value = value_of(piece.strip("${}"))
        return None if value is None else re.sub(r"\s+", "\0", value)
    if piece[0] != '"':
        return piece
    text = ""
    for escaped, variable, plain in re.findall(rf'\\([$"\\\n])|({_VARIABLE})|(.)', piece[1:-1], re.DOTALL):
        part = value_of(variable.strip("${}")) if variable else escaped.strip("\n") or plain
        if part is None:
            return None
        text += part
    return text


def quote(text: str) -> str:
    return text if re.fullmatch(r"[\w=,./:+@-]+", text, re.ASCII) else "'" + text.replace("'", r"'\''") + "'"


def words_for_cmdline(cmdline: str) -> list[str]:
    """Returns the words to put after `linux` so that it hands the kernel this command line.

    That command itself puts quotes around an argument with a space, and a backslash before a quote or a backslash.
    Both are undone here, or they would double with every boot.
    """
    if re.search(r"[\x00-\x1f]", cmdline):
        raise AgentError("GRUB cannot pass on a kernel command line that holds a control character.")
    spelt = re.findall(r"""(?:\\['"\\]|"(?:\\['"\\]|[^"])*"|[^ ])+""", cmdline)
    arguments = (re.sub(r"""\\(['"\\])|\"""", lambda found: found[1] or "", argument) for argument in spelt)
    return [quote(argument) for argument in arguments if argument]


def cmdline_from(arguments: list[str]) -> str:
    """Returns the kernel command line that GRUB's `linux` command makes of these arguments."""
    escaped = (re.sub(r"""['"\\]""", r"\\\g<0>", argument) for argument in arguments)
    return " ".join(f'"{argument}"' if " " in argument else argument for argument in escaped)
