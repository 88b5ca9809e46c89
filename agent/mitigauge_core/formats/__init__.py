"""Reads what benchmark programs print. `registry` lists the formats, and `parsed` holds what a parser returns."""
