"""Renders answers as views, charts, reports, exports and alerts."""
