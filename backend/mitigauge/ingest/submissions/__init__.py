"""Stores the results that programs send to `POST /results`."""
