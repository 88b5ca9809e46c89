"""Reads and checks a workload's parameters, and works out what it needs. The workloads are in the agent."""
