"""Says where a service on this host keeps its files and listens by default. It is quick to import."""

import os
from pathlib import Path

import platformdirs

from mitigauge_core.host.accounts import is_root

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8000
DEFAULT_URL = f"http://{DEFAULT_HOST}:{DEFAULT_PORT}"
ADMIN_TOKEN_FILE = "admin-token"


def default_data_dir() -> Path:
    return Path("/var/lib/mitigauge") if is_root() else platformdirs.user_data_path("mitigauge")


def cache_dir() -> Path:
    """Returns the cache that all data folders share.

    Root's cache is outside its home, since unprivileged accounts run the programs in it.
    """
    if chosen := os.environ.get("MITIGAUGE_CACHE_DIR"):
        return Path(chosen).resolve()
    return Path("/var/cache/mitigauge") if is_root() else platformdirs.user_cache_path("mitigauge")
