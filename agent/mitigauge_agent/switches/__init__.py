"""Applies the switches that affect only a workload's processes, and works out which knobs to keep across a boot."""
