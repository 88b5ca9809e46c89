"""Runs the servers and load generators that the web and cache workloads share."""
