"""Starts runs at set times, or when a machine's kernel or microcode changes."""
