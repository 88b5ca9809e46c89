"""Makes workloads of the TOML files that a machine's owner writes."""
