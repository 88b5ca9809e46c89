"""Says what the results mean: answers, history, advice, capacity and the state of the fleet."""
