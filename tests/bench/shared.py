from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.bench.archives import build_archives
from tests.support.external_servers import external_servers
from tests.support.servers import public_folder


class Shared(ExitStack):
    """What the parts share. Each thing is made when a part first asks for it, and lasts until the last part ends."""

    @cached_property
    def folder(self):
        return Path(self.enter_context(TemporaryDirectory()))

    @cached_property
    def public_folder(self):
        """A folder that the workloads' account can enter. Agents keep their prepared data here between parts."""
        return self.enter_context(public_folder())

    @cached_property
    def servers(self):
        """The variables that name a running PostgreSQL and Redis."""
        return self.enter_context(external_servers("bench"))

    @cached_property
    def archives(self):
        """The small archive and the large one."""
        return build_archives(self.servers, self.folder)
