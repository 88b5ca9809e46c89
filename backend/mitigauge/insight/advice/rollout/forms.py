"""Writes a change of boot arguments, or its undoing, in the form that a tool takes.

A script holds only checked words. All other text goes into comments, outside the script and on one line each.
"""

import re
import textwrap
from collections.abc import Iterable, Mapping
from importlib.resources import files

from mitigauge.insight.advice.rollout.names import Form
from mitigauge_core.settings.arguments import mitigation_names_pattern, spell

_ARGUMENT = re.compile(r"[a-z][a-z0-9_.]*(=[A-Za-z0-9_.,:+-]+)?")
_CPU = re.compile(r"[A-Za-z0-9]+( [A-Za-z0-9]+)*")
_START = """\
set -eu
PATH=$PATH:/usr/sbin:/sbin
fail() { echo "mitigauge: $1" >&2; exit 1; }
[ "$(id -u)" = 0 ] || fail "Run this as root."
changed=no
"""
_END = 'echo "mitigauge: changed=$changed"\n'
_PLAY = """\
- name: {title}
  hosts: "{{{{ target | default('mitigauge_target') }}}}"
  become: true
  gather_facts: false
"""
_TASK = """\
  tasks:
    - name: Edit the boot loader's configuration  # noqa: risky-shell-pipe
      ansible.builtin.shell:
        cmd: |
{script}\
      register: mitigauge_result
      changed_when: "'mitigauge: changed=yes' in mitigauge_result.stdout"
"""
_FIRST_LINES: dict[Form, str] = {
    "grubby": "#!/bin/sh\n",
    "grub": "#!/bin/sh\n",
    "ansible": "---\n",
    "cloud-init": "#cloud-config\n",
}
_WIDTH = 118


def is_safe_argument(name: str, value: str) -> bool:
    return _ARGUMENT.fullmatch(spell({name: value})) is not None


def change_in(form: Form, arguments: Mapping[str, str], cpu: str | None) -> str:
    """Writes the change. It acts only on a machine whose /proc/cpuinfo gives the words in `cpu`."""
    if not all(is_safe_argument(*each) for each in arguments.items()) or not _CPU.fullmatch(cpu or "unknown"):
        raise ValueError("A script may hold only checked words.")
    values = f"arguments='{spell(arguments)}'\nmeasured_cpu='{cpu or 'unknown'}'\ncheck_cpu=yes\n"
    return _wrapped(form, "Set the advised mitigation arguments", values + _script("cpu") + _for_loader(form, ""))


def undoing_in(form: Form) -> str:
    """Writes the undoing. It is the same for all advice, since each machine keeps its own original."""
    return _wrapped(form, "Restore the original mitigation arguments", _for_loader(form, "-undo"))


def nothing_in(form: Form) -> str:
    """Writes a valid document that does nothing."""
    empty = {"ansible": _PLAY.format(title="Change nothing") + "  tasks: []\n", "cloud-init": "{}\n"}
    return empty.get(form, "")


def document(form: Form, *parts: str) -> str:
    return _FIRST_LINES[form] + "\n".join(filter(None, parts))


def comments(paragraphs: Iterable[str]) -> str:
    """Writes sentences as a comment, which a shell and YAML read alike."""
    return "".join(commented(line) for each in paragraphs for line in textwrap.wrap(_visible(each), _WIDTH))


def commented(text: str) -> str:
    """Makes each line a comment, without wrapping it."""
    return "".join(f"# {_visible(line)}".rstrip() + "\n" for line in text.removesuffix("\n").split("\n"))


def _visible(text: str) -> str:
    """Escapes whatever could end a line, or be refused by YAML."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def _for_loader(form: Form, suffix: str) -> str:
    grubby, grub = _script("grubby-shared") + _script(f"grubby{suffix}"), _script(f"grub{suffix}")
    names = "" if form == "grub" and suffix else _names()
    # The branches are not indented, since a here-document must end at the start of a line.
    either = f"if command -v grubby >/dev/null; then\n{grubby}else\n{grub}fi\n"
    return names + {"grubby": grubby, "grub": grub}.get(form, either)


def _names() -> str:
    """Sets the variable that matches any mitigation argument's name, in lines of a readable length."""
    first, *others = textwrap.wrap(mitigation_names_pattern().replace("|", " |"), 100)
    lines = [f"names='{first}'", *(f"names=$names'{each}'" for each in others)]
    return "".join(f"{line.replace(' ', '')}\n" for line in lines)


def _wrapped(form: Form, title: str, body: str) -> str:
    # A shell reads a subshell whole before it runs any of it. So a copy that was cut short does nothing, and a failure
    # does not close the terminal that it was pasted into.
    script = f"(\n{_START}{body}{_END}) </dev/null\n"
    if form == "ansible":
        return _PLAY.format(title=title) + _TASK.format(script=textwrap.indent(script, " " * 10))
    if form == "cloud-init":
        return "runcmd:\n  - |\n" + textwrap.indent(script, " " * 4)
    return script


def _script(name: str) -> str:
    return (files(__package__) / "scripts" / f"{name}.sh").read_text()
