"""Builds the documents that the dashboard and the reports show. Start at `registry`."""
