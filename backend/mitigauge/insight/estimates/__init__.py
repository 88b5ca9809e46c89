"""Estimates what mitigations cost machines that were only observed, from the runs of their twins."""
