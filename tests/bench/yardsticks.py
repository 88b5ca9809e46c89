"""Fetches what today's code is measured against: its own earlier commits, and other people's programs."""

import compileall
import subprocess
import sys
from pathlib import Path

_CHECKOUT = Path(__file__).parents[2]


def earlier_code(commit, folder):
    """Takes a commit from git's history, and returns the variables that make `mitigauge` run it."""
    root = folder / commit
    if not root.exists():
        packed = subprocess.check_output(["git", "archive", commit, "backend", "agent", "migrations"], cwd=_CHECKOUT)
        root.mkdir()
        subprocess.run(["tar", "-x"], input=packed, cwd=root, check=True)
        compileall.compile_dir(root, quiet=1)
    return {"PYTHONPATH": f"{root / 'backend'}:{root / 'agent'}"}


def python_programs(name, packages):
    """Installs the packages once, in an environment of their own, and returns the folder of its programs."""
    environment = Path(sys.prefix, name)
    if not (environment / ".installed").exists():
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        subprocess.run([environment / "bin/pip", "install", "--quiet", *packages], check=True)
        (environment / ".installed").touch()
    return environment / "bin"
