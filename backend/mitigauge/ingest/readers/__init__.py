"""Reads the tables that people make, and adds to the core's parsers what only an import needs."""
