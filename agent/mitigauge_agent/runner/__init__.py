"""Carries out jobs. `loop.py` asks for them, `job.py` takes one through its trials, and `trial.py` makes each."""
