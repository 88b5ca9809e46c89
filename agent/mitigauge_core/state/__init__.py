"""Reads a machine's mitigation state from text, and compares states."""
