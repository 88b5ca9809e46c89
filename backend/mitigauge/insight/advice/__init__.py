"""Recommends a setting for a machine's use, and works out what a change of setting does to a fleet's capacity."""
