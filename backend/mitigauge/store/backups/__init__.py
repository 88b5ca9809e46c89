"""Writes the whole database to one file, and restores it from that file."""
