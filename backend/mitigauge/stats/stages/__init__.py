"""Plans the further stages of a run that looks at its data."""
