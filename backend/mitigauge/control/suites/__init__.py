"""Holds the suites, which are named lists of workloads: the built-in ones, and those that users save."""
