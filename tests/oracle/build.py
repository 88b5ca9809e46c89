"""Compiles a kernel's decision code as an ordinary program, from a template in c/.

A template brings in kernel code with lines of these forms:

    //> PATH                         the whole file
    //> PATH take NAME NAME          those functions and enums, as far as this kernel has them there
    //> PATH from REGEX to REGEX     the text from the first match of one to the next match of the other
"""

import re
import subprocess
from collections import Counter
from pathlib import Path

_TEMPLATES = Path(__file__).parent / "c"
_DIRECTIVE = re.compile(r"^//> (\S+)(?: take (.+)| from (.+) to (.+))?$", re.MULTILINE)
_DEFINITION = r"^(?:[a-z][^\n;(){}=]*[ *\n])?(%s)\([^;{}]*\)\n\{\n(?:.*\n)*?\}\n"
_ENUM = r"^enum %s \{[^}]*\};\n"
_NOISE = re.compile(r"/\*.*?\*/|^# *include[^\n]*|^EXPORT_\w+\([^\n]*", re.DOTALL | re.MULTILINE)


def compile_oracle(source, architecture, program):
    template = "".join((_TEMPLATES / name).read_text() for name in ("common.c", f"{architecture}.c"))
    code = _without_unused_functions(_DIRECTIVE.sub(lambda line: _excerpt(source, *line.groups()), template))
    options = source.options(architecture)
    code = re.sub(r"IS_ENABLED\((\w+)\)", lambda use: str(int(use[1] in options)), code)
    lines = [
        *(f"#define {name} {value.replace('y', '1')}" for name, value in options.items() if value != "m"),
        *(f"#define {name}(...) 0" for name in set(re.findall(r"\b(pr_(?!fmt)\w+|WARN\w*|mutex_\w+)\(", code))),
        *(f"void {name}(void) {{}}" for name in set(re.findall(r"\b(?!x86_|set_)\w+_return_thunk\b", code))),
        f"#define REPORTS {' '.join(f'REPORT({name})' for name in _reports(code))}",
        f"#define CAPABILITIES {_capabilities(source)}",
        code,
    ]
    program.with_suffix(".c").write_text("\n".join(lines))
    subprocess.run(["gcc", "-std=gnu11", "-w", "-o", program, program.with_suffix(".c")], check=True)


def _excerpt(source, path, names, start, end):
    text = _NOISE.sub("", source.read(path))
    if names:
        found = (re.search(form % name, text, re.MULTILINE) for name in names.split() for form in (_DEFINITION, _ENUM))
        return "".join(each[0] for each in found if each)
    return re.search(rf"{start}(?s:.*?){end}", text, re.MULTILINE)[0] if start else text


def _without_unused_functions(code):
    """Those that nothing calls would need the rest of the kernel in order to compile."""
    while True:
        uses = Counter(re.findall(r"\w+", code))
        pruned = re.sub(
            _DEFINITION % r"\w+",
            lambda each, uses=uses: each[0] if uses[each[1]] > 1 or re.match("main|cpu_show_", each[1]) else "",
            code,
            flags=re.MULTILINE,
        )
        if pruned == code:
            return code
        code = pruned


def _reports(code):
    return re.findall(r"^ssize_t cpu_show_(\w+)\(", code, re.MULTILINE)


def _capabilities(source):
    """Each x86 feature with its word in /proc/cpuinfo, and each bit of the register ARCH_CAPABILITIES."""
    header = source.read("arch/x86/include/asm/cpufeatures.h")
    features = re.findall(r'^#define X86_FEATURE_(\w+)\s+\(.*?\)\s*(?:/\* "(\w*)(")?)?', header, re.MULTILINE)
    # Older kernels show a feature under its own name unless its comment says "". Newer ones show only quoted words.
    shown_by_default = '/* "" ' in header
    words = {name: word if quoted or not shown_by_default else name.lower() for name, word, quoted in features}
    bits = re.findall(r"^#define (ARCH_CAP_\w+)", source.read("arch/x86/include/asm/msr-index.h"), re.MULTILINE)
    return " ".join([*(f'FEATURE({name}, "{word}")' for name, word in words.items()), *(f"MSR_BIT({b})" for b in bits)])
