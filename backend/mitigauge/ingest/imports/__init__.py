"""Imports files of results: finds them, reads them, names their results, and stores them as a run."""
