"""Compares observed states, and keeps the secrets of kernel command lines inside the service."""
