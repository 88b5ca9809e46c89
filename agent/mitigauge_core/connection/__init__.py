"""Holds what an agent needs to reach its service: the address, the token and a private certificate authority."""
