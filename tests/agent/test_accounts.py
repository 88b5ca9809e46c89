import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

from mitigauge_core.host import accounts


def test_two_processes_never_add_an_account_at_once(tmp_path, monkeypatch):
    """The second would give the name another id, under the feet of the first."""
    events = []

    def useradd(*_, **__):
        events.append("begins")
        time.sleep(0.1)
        events.append("ends")

    monkeypatch.setattr(accounts, "_ACCOUNTS_LOCK", tmp_path / "lock")
    monkeypatch.setattr(subprocess, "run", useradd)
    with ThreadPoolExecutor() as pool:
        list(pool.map(accounts._add_account, ["useradd"] * 2, ["name"] * 2))
    assert events == ["begins", "ends"] * 2
