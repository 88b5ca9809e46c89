"""Turns the regression on factors into each factor's cost, with its verdict."""
