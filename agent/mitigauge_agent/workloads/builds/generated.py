"""Generates and builds a seeded C project of our own, which suits any compiler and both GNU's and BSD's make."""

from __future__ import annotations

import io
import random
from pathlib import Path
from typing import ClassVar

from mitigauge_agent.workloads.bench import Bench
from mitigauge_agent.workloads.builds.project import OBJECTS, Invocation, Project, build_duration
from mitigauge_agent.workloads.compiling import required_compiler
from mitigauge_agent.workloads.prepared import prepare_once
from mitigauge_core.protocol import DiskTerm, DurationTerm, Parameter, Params

# Goes up with any change to the generated text, so that old data and old results are not taken for new.
_REVISION = 1
_FILES = 1000
_HEADERS = 40
_HEADERS_A_FILE = 8
_FUNCTIONS_A_FILE = 6
_FILES_AN_ARCHIVE = 200
_CPU_SECONDS_A_FILE = 0.25
_BYTES_A_FILE = 30_000
_SYSTEM_HEADERS = ("stdint.h", "stdio.h", "stdlib.h", "string.h")
_STATEMENTS = (
    "x = mix{header}(x ^ {number}u);",
    "for (size_t i = 0; i < n; i++) x += mix{header}(data[i] + {number}u) >> {shift};",
    "if (x % {number}u > n) data[x % n] ^= x << {shift}; else x -= data[{number}u % n];",
    "switch (x & 3) {{ case 0: x *= {number}u; break; case 1: x ^= x >> {shift}; break; default: x = ~x; }}",
    "{{ struct record{header} r; memset(&r, {shift}, sizeof r); r.key = x; x += fold{header}(&r, data, n); }}",
    '{{ char text[32]; snprintf(text, sizeof text, "%u-{number}", (unsigned) x); x += strtoul(text, NULL, 16); }}',
)


class Generated(Project):
    preset = "generated"
    defaults: ClassVar[Params] = {"files": _FILES}

    @classmethod
    def parameters(cls) -> list[Parameter]:
        return [Parameter("files", "integer", f"For generated: C files, {_FILES} by default.", None, 1, 20_000)]

    @classmethod
    def trial_duration(cls) -> list[DurationTerm]:
        return [term for files, way in cls._sizes() for term in build_duration(files * _CPU_SECONDS_A_FILE, way)]

    @classmethod
    def preparation_duration(cls) -> list[DurationTerm]:
        return [DurationTerm(0.001 * files, way) for files, way in cls._sizes()]

    @classmethod
    def disk(cls) -> list[DiskTerm]:
        return [DiskTerm(files * _BYTES_A_FILE, way) for files, way in cls._sizes()]

    @classmethod
    def _sizes(cls) -> list[tuple[int, list[str]]]:
        """Lists a multiplier and a term's factors for each of two cases: `files` is given, or it is left out."""
        return [(1, [f"preset={cls.preset}", "files"]), (_FILES, [f"preset={cls.preset}", "files=None"])]

    def prepare(self, bench: Bench) -> None:
        def generate(draft: str) -> None:
            def write(files: dict[str, str]) -> None:
                bench.run(["tar", "-x", "-m", "-f", "-", "-C", draft], 600, stdin=_archive(files))

            write({"Makefile": _makefile(self._files), "main.c": _main(self._files)})
            write({f"part{number}.h": _header(number) for number in range(_HEADERS)})
            for first in range(0, self._files, _FILES_AN_ARCHIVE):
                numbers = range(self._files)[first : first + _FILES_AN_ARCHIVE]
                write({f"unit{number}.c": _unit(number) for number in numbers})

        prepare_once(bench, self._name, self._files * _BYTES_A_FILE, generate)

    def tree(self, bench: Bench) -> Path:
        return bench.workspace.scratch / self._name

    def version(self, bench: Bench) -> str:
        return f"generated project {_REVISION}"

    def invocation(self, bench: Bench) -> Invocation:
        source = f"../{self._name}"
        return Invocation(["-f", f"{source}/Makefile", f"SOURCE={source}", f"CC={required_compiler().path}"], OBJECTS)

    @property
    def _files(self) -> int:
        return int(self.choices["files"])

    @property
    def _name(self) -> str:
        return f"c-project-{_REVISION}-{self._files}"


def _makefile(files: int) -> str:
    names = ["main", *(f"unit{number}" for number in range(files))]
    rules = [f"{name}.o: $(SOURCE)/{name}.c\n\t$(CC) -O2 -c -o $@ $(SOURCE)/{name}.c\n" for name in names]
    # A pattern, since all the names would be too long for one argument of the shell.
    return f"program: {' '.join(f'{name}.o' for name in names)}\n\t$(CC) -o $@ *.o\n" + "".join(rules)


def _main(files: int) -> str:
    declarations = "".join(f"uint32_t unit{number}(uint32_t *, size_t);\n" for number in range(files))
    table = "".join(f"  unit{number},\n" for number in range(files))
    return f"""#include <stdint.h>
#include <stdio.h>
{declarations}
uint32_t (*units[])(uint32_t *, size_t) = {{
{table}}};

int main(void) {{
  uint32_t data[64] = {{1}}, sum = 0;
  for (size_t i = 0; i < {files}; i++) sum += units[i](data, 64);
  return printf("%u\\n", (unsigned) sum) < 0;
}}
"""


def _header(number: int) -> str:
    chance = random.Random(f"header {number}")
    unused = "".join(
        f"int service{number}_{index}(const struct record{number} *, size_t, const char *);\n" for index in range(100)
    )
    return f"""struct record{number} {{ uint32_t key, fields[{chance.randrange(2, 9)}]; }};
{unused}
static inline uint32_t mix{number}(uint32_t x) {{
  return (x ^ x >> {chance.randrange(7, 20)}) * {chance.getrandbits(31) | 1}u;
}}

static inline uint32_t fold{number}(struct record{number} *r, const uint32_t *data, size_t n) {{
  for (size_t i = 0; i < n; i++) r->fields[i & 1] += mix{number}(data[i] ^ r->key);
  return r->fields[0] ^ r->fields[1];
}}
"""


def _unit(number: int) -> str:
    chance = random.Random(f"unit {number}")
    headers = chance.sample(range(_HEADERS), _HEADERS_A_FILE)
    lines = [*(f"#include <{name}>" for name in _SYSTEM_HEADERS), *(f'#include "part{each}.h"' for each in headers)]
    steps = [f"unit{number}_step{index}" for index in range(_FUNCTIONS_A_FILE)]
    for step in steps:
        lines.append(f"uint32_t {step}(uint32_t x, uint32_t *data, size_t n) {{")
        for statement in chance.choices(_STATEMENTS, k=chance.randrange(4, 14)):
            blanks = {"number": chance.randrange(3, 99_999), "shift": chance.randrange(1, 16)}
            lines.append("  " + statement.format(header=chance.choice(headers), **blanks))
        lines.append("  return x;\n}")
    calls = "".join(f"  x = {step}(x, data, n);\n" for step in steps)
    lines.append(
        f"uint32_t unit{number}(uint32_t *data, size_t n) {{\n  uint32_t x = {number};\n{calls}  return x;\n}}"
    )
    return "\n".join(lines) + "\n"


def _archive(files: dict[str, str]) -> str:
    """Packs files into a tar archive, which saves starting a process for each.

    An archive of ASCII files is itself ASCII, so it is returned as text.
    """
    import tarfile  # only here: the idle agent stays small

    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w", format=tarfile.USTAR_FORMAT) as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode("ascii")))
    return packed.getvalue().decode("ascii")
