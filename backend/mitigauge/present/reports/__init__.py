"""Writes views as HTML reports that can be read without the service."""
