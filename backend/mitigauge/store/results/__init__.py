"""Reads stored results back, with the circumstances that they were measured in."""
