"""Describes runs for the API, and keeps private kernel arguments out of what is shown of them."""
