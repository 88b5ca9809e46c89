"""Fits a regression that explains the trials of one case by the factors that they ran with."""
