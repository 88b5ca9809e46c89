"""Holds the subcommands of `mitigauge-agent`, one to a module."""
