"""The mitigauge service and command line."""

from mitigauge_core import __version__

__all__ = ["__version__"]
