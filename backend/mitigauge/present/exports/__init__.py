"""Exports a run. A new format is a writer, and a line each in `formats.py` and `service.py`."""
