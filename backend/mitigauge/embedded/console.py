"""Prints messages for the person who started `serve`."""

import contextlib


def say(text: str) -> None:
    with contextlib.suppress(OSError):  # a closed terminal must not keep the service from stopping cleanly
        print(text, flush=True)
