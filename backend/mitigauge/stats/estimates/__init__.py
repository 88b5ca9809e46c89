"""Infers a cost from the rates at which a machine enters the kernel."""
