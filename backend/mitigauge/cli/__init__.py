"""The `mitigauge` command line."""
