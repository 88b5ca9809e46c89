"""Follows results across runs: reduces each run to points, finds lasting shifts, and searches the runs."""
