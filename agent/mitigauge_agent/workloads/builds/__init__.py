"""Holds the projects that the workload `build` can compile. Each is a preset, as `project.py` defines it."""
