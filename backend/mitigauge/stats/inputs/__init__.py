"""Prepares observations for the arithmetic: as series, by date, as pairs of sides, and as flat arrays."""
