"""Counts how often a machine, its services and a run's workloads enter the kernel. The idle agent loads none of it."""
