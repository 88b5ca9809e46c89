"""Turns marks into Plotly figures, and into ministat's text. Nothing here reads the database."""
