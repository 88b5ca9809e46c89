"""Holds the built dashboard."""
