"""Gives the uses and attack vectors that advice speaks of. Planning needs them too, so they are defined below it."""

from mitigauge.control.coverage.vectors import CROSS_THREAD, IN_ORDER, NEEDS, TABLE, USES, Use, Vector, Vectors, needs

__all__ = ["CROSS_THREAD", "IN_ORDER", "NEEDS", "TABLE", "USES", "Use", "Vector", "Vectors", "needs"]
