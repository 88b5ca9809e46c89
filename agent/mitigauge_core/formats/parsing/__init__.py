"""Holds the helpers that several parsers share."""
