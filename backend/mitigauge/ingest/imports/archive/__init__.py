"""Reads a run's archive, which `mitigauge export` writes, and imports it."""
