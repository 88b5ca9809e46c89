"""Implements the `mitigauge` command line.

`main.py` lists the commands, which live in `commands/`. They share `printing/`, `options/` and `connection/`.
"""
