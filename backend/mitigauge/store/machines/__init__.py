"""Stores machines, their snapshots and what their agents report, and the aliases of names."""
