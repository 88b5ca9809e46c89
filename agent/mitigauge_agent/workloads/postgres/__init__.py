"""Finds PostgreSQL, loads its data and runs a private server, for the workloads that use a database."""
