"""The ways in for results: agents' reports, uploads to the API, and imports of files."""
