"""Finds the outside programs that workloads drive. Looking for one starts no process."""

from __future__ import annotations

import os
import shutil
import sysconfig
from dataclasses import dataclass, field
from pathlib import Path

from mitigauge_agent.host.folders import kit_folder
from mitigauge_agent.host.packages import Packages, install_command
from mitigauge_core.errors import WorkloadError
from mitigauge_core.protocol import Need, Scalar
from mitigauge_core.workloads.needs import why_lacking


@dataclass(frozen=True)
class Tool:
    name: str
    packages: Packages = field(default_factory=dict)
    # What else its program may be called, the preferred first.
    other_names: tuple[str, ...] = ()

    def find(self) -> Path | None:
        """Returns the program's path, or None. The kit's comes first, so machines with the kit run the same binary."""
        folders = [os.environ.get("PATH", os.defpath), "/usr/local/sbin", "/usr/sbin", sysconfig.get_path("scripts")]
        for path in (str(kit_folder() / "bin"), os.pathsep.join(folders)):
            for name in (self.name, *self.other_names):
                if found := shutil.which(name, path=path):
                    return Path(found).absolute()
        return None

    def require(self) -> Path:
        found = self.find()
        if found is None:
            raise WorkloadError(why_lacking([self.need()]))
        return found

    def need(self, **when: Scalar) -> Need:
        """Describes this tool for the catalogue. With `when`, it is needed only for those values of the parameters."""
        return Need(self.name, self.find() is not None, install_command(self.packages), when)
