"""Handles the operating system for both the agent and the service: accounts, files, processes and signals."""
