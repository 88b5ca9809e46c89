"""The HTTP application: routes, accounts, sharing, limits and monitoring."""
