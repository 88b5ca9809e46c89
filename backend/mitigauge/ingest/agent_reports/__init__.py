"""Stores the trials that agents report."""
