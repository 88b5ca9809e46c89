"""Observes the machine that the agent runs on: its facts, its state, and the conditions of a measurement."""
