"""Asks agents to count how often their machines enter the kernel, and keeps what they report."""
