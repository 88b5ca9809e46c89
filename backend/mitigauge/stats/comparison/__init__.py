"""Compares each setting with the baseline, and notes what casts doubt on each comparison."""
