"""A root file system in memory, made of this host's own programs at their own paths."""

import compileall
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import tomli

import mitigauge_agent
import mitigauge_core

PYTHON = Path(sys.executable).resolve()
_UNUSED = shutil.ignore_patterns("site-packages", "dist-packages", "test", "idlelib", "config-*", "*.opt-?.pyc")


class Initramfs:
    def __init__(self, root: Path):
        self.root = root
        for folder in ("bin", "dev", "etc", "proc", "sys", "tmp"):
            (root / folder).mkdir(parents=True)
        busybox = shutil.which("busybox")
        self.add_programs(busybox)  # for its libraries, if it has any
        shutil.copy(busybox, root / "bin/busybox")

    def at(self, path):
        inside = self.root / Path(path).relative_to("/")
        inside.parent.mkdir(parents=True, exist_ok=True)
        return inside

    def add_folder(self, folder, to=None):
        shutil.copytree(folder, self.at(to or folder), ignore=_UNUSED, dirs_exist_ok=True)

    def add_programs(self, *programs):
        linked = subprocess.run(["ldd", *programs], capture_output=True, text=True).stdout
        for path in {*map(str, programs), *re.findall(r"(/\S+) \(0x", linked)}:
            shutil.copy(path, self.at(path))

    def add_agent(self):
        library = Path(sysconfig.get_path("stdlib"))
        self.add_folder(library)
        self.add_programs(PYTHON, *library.glob("lib-dynload/*.so"))
        for package in (mitigauge_agent, mitigauge_core, tomli):
            self.add_folder(Path(package.__file__).parent, f"/agent/{package.__name__}")
        for compiled in self.at("/agent/tomli").glob("*.so"):  # the plain modules beside them do the same
            compiled.unlink()
        compileall.compile_dir(self.at("/agent"), ddir="/agent", quiet=1)  # here, where it is twenty times faster

    def add_postgres(self, programs: Path):
        names = ("postgres", "initdb", "psql", "pgbench", "pg_isready", "pg_controldata")
        self.add_programs(*(programs / name for name in names))
        for zones in ("share/timezonesets", "share/zoneinfo"):
            self.add_folder(programs.parent / zones)

    def pack(self, init: str, archive: Path):
        self.at("/init").write_text(init)
        self.at("/init").chmod(0o755)
        for folder in (self.root, *(path for path in self.root.rglob("*") if path.is_dir())):
            folder.chmod(0o755)
        with archive.open("wb") as output:
            subprocess.run(
                "find . | cpio -o -H newc -R 0:0 --quiet", shell=True, cwd=self.root, stdout=output, check=True
            )
