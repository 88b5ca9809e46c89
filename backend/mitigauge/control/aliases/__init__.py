"""Lets users declare that two names mean the same machine, setting or workload."""
