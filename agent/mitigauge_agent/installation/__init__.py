"""Has the system's service manager start the agent at boot, and run the deadlines that outlive it."""
