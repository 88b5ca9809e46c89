"""Running services and agents, for any test that needs one."""

import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pytest

from tests.support.in_process import InProcessService
from tests.support.jobs import OfflineAgent
from tests.support.service import Service
from tests.support.stores import running_stores
from tests.support.ticking import TICKING
from tests.support.tools import need, provide

_SLOW_FOLDERS = {"accounts", "browser", "end_to_end", "oracle", "schedules", "serve", "switching", "workloads"}
_STORES = pytest.StashKey[dict[str, str]]()


def _stores_of(config: pytest.Config) -> dict[str, str]:
    """Starts PostgreSQL and Valkey when they are first asked for. They stop when pytest ends."""
    if _STORES not in config.stash:
        running = ExitStack()
        config.add_cleanup(running.close)
        config.stash[_STORES] = running.enter_context(running_stores())
    return config.stash[_STORES]


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    """Tells each of xdist's workers where the one PostgreSQL is."""
    node.workerinput["stores"] = _stores_of(node.config)


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """Starts the slow folders first, so that quick tests fill the end and no worker is left running alone."""
    items.sort(key=lambda item: item.path.parent.name not in _SLOW_FOLDERS)


def pytest_collection_finish(session: pytest.Session) -> None:
    """Installs missing tools before any test starts, since an agent keeps the PATH that it was started with."""
    if not session.config.option.collectonly:
        for name in {"cc", *(name for item in session.items for name in _needs_of(item))}:
            provide(name)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    need(*_needs_of(item))


def _needs_of(item: pytest.Item) -> list[str]:
    return [name for mark in item.iter_markers("needs") for name in mark.args]


@pytest.fixture(scope="session")
def work_dir() -> Iterator[Path]:
    """Shared, so that data is prepared once. Not under pytest's folder, which the workloads' account cannot enter."""
    with tempfile.TemporaryDirectory(prefix="mitigauge-work-", dir="/tmp") as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


@pytest.fixture
def agent(tmp_path: Path, work_dir: Path) -> Iterator[OfflineAgent]:
    offline = OfflineAgent(tmp_path / "agent", work_dir)
    yield offline
    offline.stop()


@pytest.fixture(scope="session")
def stores(pytestconfig: pytest.Config) -> dict[str, str]:
    """The variables that name this run's one PostgreSQL and its Valkey."""
    if hasattr(pytestconfig, "workerinput"):
        return pytestconfig.workerinput["stores"]
    return _stores_of(pytestconfig)


@pytest.fixture(scope="module")
def bare_service(stores: dict[str, str]) -> Iterator[InProcessService]:
    """A service in this process, with no agent. The tests of one file share it, and it is empty before the first."""
    with InProcessService(stores) as running:
        yield running


@pytest.fixture(scope="module")
def ticking_service(stores: dict[str, str]) -> Iterator[InProcessService]:
    """Like `bare_service`, with two ticks a second for schedules and alerts."""
    with pytest.MonkeyPatch.context() as patch, InProcessService(stores, TICKING) as running:
        patch.setenv("no_proxy", "127.0.0.1")
        yield running


@pytest.fixture(scope="module")
def service(
    stores: dict[str, str], tmp_path_factory: pytest.TempPathFactory, work_dir: Path
) -> Iterator[InProcessService]:
    """Like `bare_service`, with a real agent for the machine `local`."""
    with InProcessService(stores) as running:
        running.start_local_agent(tmp_path_factory.mktemp("agent"), {"MITIGAUGE_AGENT_WORK_DIR": str(work_dir)})
        yield running


@pytest.fixture
def start_bare_service(stores: dict[str, str]) -> Iterator[Callable[..., InProcessService]]:
    """Starts in-process services of the test's own, and stops them after it."""
    with ExitStack() as started:
        yield lambda **options: started.enter_context(InProcessService(stores, **options))


@pytest.fixture(scope="module")
def serve_processes(tmp_path_factory: pytest.TempPathFactory, work_dir: Path) -> Iterator[Service]:
    """A real `mitigauge serve` with its local agent. It takes seconds to start, so it is for tests about processes."""
    with Service(tmp_path_factory.mktemp("serve"), env={"MITIGAUGE_AGENT_WORK_DIR": str(work_dir)}) as running:
        yield running


@pytest.fixture(scope="module")
def ticking_processes(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Service]:
    """Like `ticking_service`, as a real `mitigauge serve`. For tests about the Celery worker and its scheduler."""
    env = TICKING | {"no_proxy": "127.0.0.1"}
    with Service(tmp_path_factory.mktemp("ticking"), "--no-local-agent", env=env) as running:
        yield running


@pytest.fixture
def start_service(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Callable[..., Service]]:
    """Starts a real `mitigauge serve` of the test's own, and stops it afterwards. For tests about processes."""
    with ExitStack() as started:

        def start(
            *flags: str, env: Mapping[str, str] | None = None, data_dir: Path | None = None, **options: Any
        ) -> Service:
            folder = data_dir or tmp_path_factory.mktemp("data")
            return started.enter_context(Service(folder, *flags, env=env, **options))

        yield start
