"""Adds rounds to a finished run."""
