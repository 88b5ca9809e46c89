"""Text from users and files, made safe to show."""

import re

# The control characters, with those that end a line or turn the direction of the text around.
_CONTROLS = r"\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069"
_CONTROL = re.compile(f"[{_CONTROLS}]")
_CONTROL_BUT_NO_BLANK = re.compile(rf"(?![\t\n\r])[{_CONTROLS}]")


def has_controls(text: str) -> bool:
    return _CONTROL.search(text) is not None


def controls_spelled_out(text: str) -> str:
    """For text that must not be refused. Tabs and line ends stay as they are."""
    return _CONTROL_BUT_NO_BLANK.sub(lambda found: printable(found[0]), text)


def printable(text: object) -> str:
    """With control characters spelled out, so that no name can steer a terminal."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in str(text))


def on_one_line(text: str) -> str:
    """With one space for each run of blanks and control characters."""
    return " ".join("".join(each if each.isprintable() else " " for each in text).split())
