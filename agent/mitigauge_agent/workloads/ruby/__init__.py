"""Finds Ruby and deploys a copy of a Rails app, for the workload `rails`."""
