"""Connects a command to a running service, or directly to its database."""
