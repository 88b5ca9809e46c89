"""Logs requests, and provides the health check and the metrics for Prometheus."""
