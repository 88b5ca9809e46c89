"""mitigauge as a user installs it: into a fresh virtual environment, far from the checkout, with no Node."""

import os
import shutil
import subprocess
import sys
import uuid
import venv
from functools import cache
from pathlib import Path

import pytest

from tests.support.external_servers import external_servers, new_database
from tests.system.packaging.deployment import PASSWORD

CHECKOUT = Path(__file__).parents[3]


def run(*command, **options):
    ended = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)
    assert ended.returncode == 0, ended.stdout
    return ended.stdout


def repository_of_the_working_tree(folder):
    """What a commit of everything would hold, so that work in progress is tested too."""
    names = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=CHECKOUT)
    for name in names.split("\0"):
        if (CHECKOUT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, folder / name)
    git = ("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false")
    for arguments in (["init"], ["add", "."], ["commit", "--no-verify", "-m", "Snapshot"]):
        run(*git, *arguments, cwd=folder)
    return folder


def environment_without_node(folder):
    folder.mkdir()
    for name in ("node", "npm", "npx"):
        (folder / name).write_text(f"#!/bin/sh\necho '{name} is not installed' >&2\nexit 127\n")
        (folder / name).chmod(0o755)
    return {**os.environ, "PATH": os.pathsep.join([str(folder), *os.get_exec_path()]), "PYTHONPATH": ""}


def install(target, requirement, env):
    venv.create(target, symlinks=True)
    pip = (sys.executable, "-m", "pip", "--python", target / "bin/python")
    run(*pip, "install", "--no-compile", "--constraint", CHECKOUT / "requirements.txt", requirement, env=env)
    return target


@pytest.fixture(scope="session")
def installations(tmp_path_factory):
    """Gives the virtual environment of a way of installing, which is made when it is first asked for."""
    folder = tmp_path_factory.mktemp("installations")
    env = environment_without_node(folder / "no-node")

    def from_wheel(source):
        # `build` makes the wheel out of the source archive, which it thereby tests too.
        run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder / "dist", source, env=env)
        (wheel,) = folder.glob("dist/*.whl")
        return install(folder / "wheel", wheel, env)

    @cache
    def installed(way):
        source = repository_of_the_working_tree(folder / f"{way}-source")
        made = from_wheel(source) if way == "wheel" else install(folder / "git", f"git+{source.as_uri()}", env)
        shutil.rmtree(source)  # nothing that was installed may depend on it
        return made

    yield installed
    shutil.rmtree(folder)


@pytest.fixture
def start_installed(installations, start_service):
    def start(way, *flags):
        environment = installations(way)
        return start_service(
            *flags, command=[environment / "bin/mitigauge"], env={"PYTHONPATH": ""}, cwd="/", examples=True
        )

    return start


@pytest.fixture(scope="session")
def servers():
    with external_servers(PASSWORD, user="mitigauge") as variables:
        yield variables


@pytest.fixture
def empty(servers):
    """The variables for an empty database."""
    return new_database(servers, f"empty_{uuid.uuid4().hex}")
