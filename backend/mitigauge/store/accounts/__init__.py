"""Credentials, roles and the audit log, which every higher layer needs."""
