"""Decides what the agents do: planning, leases, stages, schedules, settings, suites and kits."""
