"""The commands. A new one is a function here, and a line in `COMMANDS` in `cli/main.py`.

`mitigauge --help` loads every module here, so each imports its heavy libraries only inside the command that needs them.
"""
