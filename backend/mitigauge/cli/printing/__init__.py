"""Prints the service's documents for a terminal."""
