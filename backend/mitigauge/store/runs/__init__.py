"""Writes runs, derives their state, and applies people's edits to them."""
