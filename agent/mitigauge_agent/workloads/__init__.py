"""Holds the benchmarks that the agent runs. `base.py` shows how to add one, and `registry.py` lists them."""
