"""Turns switches into a setting for one machine, with a forecast of the state that each trial must observe.

Start at `resolve.py`. `allowed.py` lists what may be switched, and each platform's module says what that does.
"""
