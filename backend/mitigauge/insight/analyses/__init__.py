"""Gathers what a run measured and what it was asked to, and keeps the findings that follow from those."""
