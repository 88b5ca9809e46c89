"""Holds the API's routes, with one module for each feature.

A route checks who is calling and hands the work to a service. Its docstring appears in the API's description. A new
module is listed in `_FEATURES` in `web/app.py`.
"""
