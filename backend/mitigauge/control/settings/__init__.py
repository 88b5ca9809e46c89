"""Turns the names of settings into switches for one machine, and keeps the settings that users define."""
