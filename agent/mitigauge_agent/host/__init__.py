"""Uses the host on behalf of workloads: child processes, outside tools, the compiler and the kit."""
