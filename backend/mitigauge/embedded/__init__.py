"""Starts and watches the service's processes. `service.py` shows the order in which `mitigauge serve` does so."""
