"""Finds and averages the newest figures of all runs, with the caveats that still bear on them."""
