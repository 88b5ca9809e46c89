"""Holds a reader for each tool whose saved output describes a state. `state.saved` runs them all."""
