"""Puts the statistics' numbers and facts into words: the answer, its caveats and the warnings."""
