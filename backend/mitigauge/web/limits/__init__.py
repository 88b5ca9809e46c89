"""Keeps one API process answering, and within its memory. docs/reliability.md states these limits."""
