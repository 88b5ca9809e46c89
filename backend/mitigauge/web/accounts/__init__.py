"""Manages users and the ways in which they sign in: passwords, single sign-on and API tokens."""
