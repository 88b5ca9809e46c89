"""Decides which side of a comparison is the more protected."""
