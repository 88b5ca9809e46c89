"""The mitigauge agent: observes a machine, applies settings and runs workloads. Python 3.9+, standard library only."""
