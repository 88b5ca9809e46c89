"""Pins and assembles kits: archives of benchmark tools that are the same on every host of a platform."""
