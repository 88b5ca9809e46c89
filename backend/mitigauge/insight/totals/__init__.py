"""Totals what mitigations cost a fleet, and what it could safely win back."""
