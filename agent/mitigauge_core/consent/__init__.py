"""Decides what a host's policy allows. The service asks in order to plan, and the agent before it acts."""
