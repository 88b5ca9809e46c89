"""Turns the bytes of a file that the host's owner wrote into text."""

from __future__ import annotations


def decode_file(content: bytes) -> str:
    """Reads UTF-8, with or without a byte-order mark. Raises UnicodeDecodeError for anything else."""
    return content.decode("utf-8-sig")
