"""Turns advice into a change that people apply with their own tools, and into its undoing. It applies nothing."""
