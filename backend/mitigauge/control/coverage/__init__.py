"""Judges which attacks a state leaves open, and forecasts which settings would cover a use."""
