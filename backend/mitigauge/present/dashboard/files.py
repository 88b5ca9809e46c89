"""Says where the built dashboard is."""

from pathlib import Path

STATIC = Path(__file__).parent / "static"
