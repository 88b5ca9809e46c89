"""Stores alerts, and the URLs of their destinations. `present.alerts` sends them."""
