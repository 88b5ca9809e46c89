"""Writes synthetic state files, and imports them with the command line."""

import json
import os
import time

from tests.support.synthetic_inventory import state_file

LAYOUT = ("--layout", "{machine}.txt")


def write(folder, name, capture="epyc--default", days_old=0, **details):
    path = folder / f"{name}.txt"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(state_file(capture, **details))
    os.utime(path, (0, time.time() - days_old * 86_400))
    return path


def imported(service, *arguments):
    """Returns what became of each machine's state."""
    done = service.cli("import", *arguments, "--json")
    assert done.returncode == 0, done.stderr
    return {each["name"]: each["outcome"] for each in json.loads(done.stdout)["machines"]}


def machine(service, name):
    return next(iter(service.api.get("/machines", params={"name": name}).raise_for_status().json()), None)


def change(service, name, **fields):
    service.api.patch(f"/machines/{machine(service, name)['id']}", json=fields).raise_for_status()
