"""Saves views under a name, and shares runs and views through links that need no account."""
