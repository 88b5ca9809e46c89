"""Finds the Rubies on this host."""

from __future__ import annotations

import glob
import os
import re
import shutil
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from mitigauge_agent.host.packages import install_command
from mitigauge_agent.host.programs import ask, stamp_of
from mitigauge_core.errors import WorkloadError
from mitigauge_core.protocol import Need
from mitigauge_core.workloads.needs import why_lacking

_PREFERRED = "MITIGAUGE_AGENT_RUBY"
_USUAL_PLACES = (
    "/usr/bin/ruby[0-9]*",
    "/usr/local/bin/ruby[0-9]*",
    "/opt/rubies/*/bin/ruby",
    "/opt/rbenv/versions/*/bin/ruby",
    "/usr/local/rbenv/versions/*/bin/ruby",
    "/usr/local/rvm/rubies/*/bin/ruby",
    "~/.rubies/*/bin/ruby",
    "~/.rbenv/versions/*/bin/ruby",
    "~/.rvm/rubies/*/bin/ruby",
    "~/.asdf/installs/ruby/*/bin/ruby",
    "~/.local/share/mise/installs/ruby/*/bin/ruby",
)
# The gems in a home folder are left out, since a workload has another home.
_QUESTION = "puts RUBY_ENGINE, RUBY_VERSION, Gem.default_path - [Gem.user_dir]"
_PACKAGES = dict.fromkeys(("apt", "dnf", "zypper", "pacman", "apk", "brew", "pkg"), "ruby")


@dataclass(frozen=True)
class Ruby:
    program: Path
    version: str
    gem_folders: tuple[Path, ...]

    def lacks(self, gems: tuple[str, ...]) -> list[str]:
        def has(gem: str) -> bool:
            return any(any(folder.glob(f"specifications/{gem}-[0-9]*.gemspec")) for folder in self.gem_folders)

        return [gem for gem in gems if not has(gem)]


def find_rubies() -> dict[str, Ruby]:
    """Finds the Rubies, keyed by version or, where that is taken, by path."""
    preferred = [Path(folder) / "ruby" for folder in os.environ.get(_PREFERRED, "").split(os.pathsep) if folder]
    others = [path for place in _USUAL_PLACES for path in sorted(glob.glob(os.path.expanduser(place)))]  # noqa: PTH111, PTH207
    found: dict[str, Ruby] = {}
    for program in dict.fromkeys(Path(path).resolve() for path in (*preferred, shutil.which("ruby"), *others) if path):
        if os.access(program, os.X_OK) and (ruby := _inspect(program, stamp_of(program))):
            found[str(program) if ruby.version in found else ruby.version] = ruby
    return found


def chosen_ruby(name: str | None, gems: tuple[str, ...]) -> Ruby:
    """Returns the Ruby with this name or, by default, the first that has these gems."""
    found = find_rubies()
    if not found:
        raise WorkloadError(why_lacking([ruby_need(found)]))
    if name is not None and name not in found:
        raise WorkloadError(f"Ruby {name} is no longer installed here.")
    ruby = found[name] if name else min(found.values(), key=lambda each: len(each.lacks(gems)))
    if lacking := " ".join(ruby.lacks(gems)):
        raise WorkloadError(
            f"Ruby {ruby.version} lacks gems. Install them with `{ruby.program} -S gem install {lacking}`."
        )
    return ruby


def ruby_need(rubies: dict[str, Ruby]) -> Need:
    return Need("Ruby", bool(rubies), install_command(_PACKAGES))


@lru_cache(maxsize=64)
def _inspect(program: Path, _stamp: object) -> Ruby | None:
    answer = (ask([program, "-e", _QUESTION]) or "").splitlines()
    # Other engines, such as JRuby, cannot fork, as Puma's workers must.
    if len(answer) < 2 or answer[0] != "ruby" or not re.fullmatch(r"[0-9.]+", answer[1]):
        return None
    return Ruby(program, answer[1], tuple(map(Path, answer[2:])))
