"""Keeps track of which runs history has taken in. `insight.history` computes its points."""
