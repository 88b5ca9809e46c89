"""Reads the command lines in a log of redis-benchmark, whose quiet and CSV forms print none of their options."""

import re
from bisect import bisect_right

from mitigauge_core.formats.parsing.log_blocks import tidy_lines
from mitigauge_core.protocol import Params

COMMAND = re.compile(r"(?:^|[ /$#>%])(?:redis|valkey|keydb)-benchmark(?:\.exe)?( -.*|$)")
# By flag: the parameter and its default.
_OPTIONS = {
    "-c": ("clients", "50"),
    "-n": ("requests", "100000"),
    "-d": ("payload", "3"),
    "-P": ("pipeline", "1"),
    "-r": ("keyspace", "0"),
    "-k": ("keep_alive", "1"),
    "--threads": ("threads", "0"),
    "-h": ("host", "127.0.0.1"),
    "-p": ("port", "6379"),
    "-s": ("socket", "none"),
}


class CommandLines:
    """The options of each command line in a log.

    Only those that differ within the file become parameters, so that a prompt above a report changes nothing.
    """

    def __init__(self, text: str) -> None:
        found = [(line, _options(match[1])) for line, tidy in tidy_lines(text) if (match := COMMAND.search(tidy))]
        varying = [name for name, _ in _OPTIONS.values() if len({options[name] for _, options in found}) > 1]
        self._lines = [line for line, _ in found]
        self._params: list[Params] = [{name: options[name] for name in varying} for _, options in found]

    def params_at(self, line: int) -> Params:
        above = bisect_right(self._lines, line)
        return self._params[above - 1] if above else {}


def _options(arguments: str) -> dict[str, str]:
    words = arguments.split()
    given = {_OPTIONS[flag][0]: value for flag, value in zip(words, words[1:]) if flag in _OPTIONS}
    return dict(_OPTIONS.values()) | given
