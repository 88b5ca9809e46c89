import subprocess
import time

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from mitigauge_agent.loaders.grub_script import (
    ScriptError,
    cmdline_from,
    expand,
    lines,
    parse,
    quote,
    words_for_cmdline,
)
from mitigauge_core.errors import AgentError

quick = settings(max_examples=100, deadline=None, database=None)
arguments = st.lists(st.text("ax2=é \"'\\$;#{}|&<>*?()", min_size=1, max_size=8), max_size=5)
fragments = st.sampled_from(
    ["if", "then", "elif", "else", "fi", "for", "do", "done", "{", "}", ";", "\n", "'", '"', "\\", "#", "${x}", "a"]
)


@seed(1)
@quick
@given(arguments)
@pytest.mark.needs("grub-script-check")
def test_a_command_line_that_grub_made_is_made_again(given_to_linux):
    cmdline = cmdline_from(given_to_linux)
    script = " ".join(["linux", *words_for_cmdline(cmdline)])
    [command] = parse(script)
    assert cmdline_from(expand(command.words[1:], lambda name: "expanded")) == cmdline
    assert subprocess.run(["grub-script-check"], input=f"{script}\n".encode()).returncode == 0


@seed(2)
@quick
@given(st.text(st.characters(exclude_characters="\0"), max_size=12))
def test_any_text_survives_quoting(text):
    [command] = parse(f"echo {quote(text)}")
    assert expand(command.words, lambda name: None) == ["echo", text]


@seed(3)
@settings(quick, max_examples=300)
@given(st.lists(fragments, max_size=10).map(" ".join))
def test_a_script_is_refused_or_can_be_written_out_and_read_again(text):
    try:
        written = list(lines(parse(text), lambda command: command))
    except ScriptError:
        return
    assert list(lines(parse("\n".join(written)), lambda command: command)) == written


@pytest.mark.parametrize(
    ("cmdline", "words"),
    [
        ('"acpi_osi=Windows 2020" ro', ["'acpi_osi=Windows 2020'", "ro"]),
        ('dyndbg="file a.c +p"', ["'dyndbg=file a.c +p'"]),
        (r"root=LABEL=a\x20b", [r"'root=LABEL=a\x20b'"]),
        ("ds=nocloud;s=x memmap=1G$4G", ["'ds=nocloud;s=x'", "'memmap=1G$4G'"]),
    ],
)
def test_words_for_a_command_line(cmdline, words):
    assert words_for_cmdline(cmdline) == words


def test_a_second_line_cannot_be_smuggled_into_the_script():
    with pytest.raises(AgentError, match="control character"):
        words_for_cmdline("ro\nset default=1")


def test_only_an_unquoted_variable_is_split():
    values = {"two": "a b", "none": ""}.get
    assert expand(["$two", '"${two}"', "'$two'", "$none", '"$none"', r"\$two"], values) == [
        *("a", "b", "a b", "$two", "", "$two")
    ]
    assert expand(["x$unknown"], values) is None


@pytest.mark.parametrize("text", ["menuentry a {", "if a; then b", "fi", "echo 'a", "{ a }", "if " * 500])
def test_broken_scripts(text):
    with pytest.raises(ScriptError):
        parse(text)


def test_variables_that_are_never_closed_are_refused_at_once():
    started = time.process_time()
    with pytest.raises(ScriptError):
        parse("echo " + "${" * 100_000)
    assert time.process_time() - started < 2
