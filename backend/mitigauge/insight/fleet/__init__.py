"""Describes machines: their CPUs, their vulnerabilities, and changes of their state."""
