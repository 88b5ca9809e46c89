"""Sums up many figures: as the level of a series, as a mean of ratios, or as the shifts in a history."""
