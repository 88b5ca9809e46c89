"""The lowest layer: configuration, errors, logging, and small helpers that know nothing of runs."""
