"""Draws seeded pictures for GIMP to edit: gradients under grain, with room for auto-levels to stretch them."""

from __future__ import annotations

import math
import random
from collections.abc import Iterator

_STRIP_ROWS = 500


def dimensions(megapixels: float) -> tuple[int, int]:
    height = round(math.sqrt(megapixels * 1e6 * 2 / 3))
    return height * 3 // 2, height


def ppm_pieces(seed: int, width: int, height: int) -> Iterator[str]:
    """Yields a binary PPM file in pieces. Its bytes stay below 128, so it can be handled as text."""
    chance = random.Random(seed)
    size = 3 * width

    def wave(length: int) -> list[int]:
        """Returns red, green and blue in turn for each position, as sine waves from 8 to 48."""
        colours = [(chance.uniform(3, 30) / length, chance.uniform(0, math.tau)) for _ in range(3)]
        return [round(28 + 20 * math.sin(at * pace + phase)) for at in range(length) for pace, phase in colours]

    # A row is one long integer, whose bytes add without a carry: far quicker than a loop over pixels.
    across, down = int.from_bytes(bytes(wave(width)), "big"), bytes(wave(height))
    grain = int.from_bytes(b"\x0f" * size, "big")

    def row(at: int) -> bytes:
        shade = int.from_bytes(down[3 * at : 3 * at + 3] * width, "big")
        return (across + shade + (chance.getrandbits(8 * size) & grain)).to_bytes(size, "big")

    yield f"P6\n{width} {height}\n127\n"
    for first in range(0, height, _STRIP_ROWS):
        yield b"".join(map(row, range(height)[first : first + _STRIP_ROWS])).decode("ascii")
