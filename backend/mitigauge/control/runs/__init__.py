"""Takes a run from its request to its end: planning it, handing its jobs to agents, and following them."""
