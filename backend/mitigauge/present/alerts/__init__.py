"""Keeps the destinations of alerts, and delivers alerts to them."""
