"""Alert destinations are encrypted under a key that neither the database nor a backup holds."""

import io
import stat
import zipfile

import pytest

from mitigauge.store.alerts.encryption import MissingKey, store_url
from mitigauge.store.models.alerts import Destination
from tests.service.scripted_agent import ScriptedAgent
from tests.support.receivers import SECRET, webhook_receiver
from tests.support.ticking import command, sql
from tests.support.waiting import wait_until
from tests.system.packaging.deployment import mitigauge
from tests.system.packaging.test_backup import back_up, contents

QUICK = {"MITIGAUGE_TICK_SECONDS": "0.5", "no_proxy": "127.0.0.1"}


def stored_text(database_url):
    """Returns all that the database holds, and all that a backup of it holds."""
    with zipfile.ZipFile(io.BytesIO(back_up(database_url))) as backup:
        return str(contents(database_url)) + "".join(backup.read(name).decode() for name in backup.namelist())


def test_alerts_wait_for_the_key_and_none_is_lost(empty, start_service):
    with webhook_receiver() as hook:
        first = start_service("--no-local-agent", env=empty | QUICK)
        key_file = first.data_dir / "secret-key"
        assert stat.S_IMODE(key_file.stat().st_mode) == 0o600
        first.api.post("/alert-destinations", json={"name": "ops", "url": hook.url}).raise_for_status()
        stored = stored_text(first.database_url)
        assert f"json://127.0.0.1:{hook.port}/" in stored
        assert SECRET not in stored
        assert key_file.read_text().strip() not in stored
        first.stop()

        # Another data folder has another key.
        second = start_service("--no-local-agent", env=empty | QUICK)
        assert "Alert destination ops: Its URL is encrypted under a key that this service lacks" in second.output
        assert "MITIGAUGE_SECRET_KEY" in command(second, "alerts", "destinations")
        agent = ScriptedAgent(second)
        agent.start_run()
        agent.do(agent.poll())
        [alert] = wait_until(lambda: second.api.get("/alerts?undelivered=true").json())
        assert [(each["state"], each["attempts"]) for each in alert["deliveries"]] == [("pending", 0)]

        # A start that is given both keys moves the URL under the first, which the running service has.
        both = f"{(second.data_dir / 'secret-key').read_text().strip()},{key_file.read_text().strip()}"
        assert mitigauge(empty | {"MITIGAUGE_SECRET_KEY": both}, "migrate").returncode == 0
        assert second.api.get("/alert-destinations").json()[0]["key_problem"] is None
        sql(second, "UPDATE alert_deliveries SET due_at = now()")
        wait_until(lambda: hook.about("Run finished"))
        assert hook.requests[0]["headers"]["X-Key"] == SECRET


def test_with_no_key_no_url_is_stored():
    with pytest.raises(MissingKey, match="openssl rand -hex 32"):
        store_url(Destination(), f"json://127.0.0.1/{SECRET}", [])


def test_a_short_key_is_refused_without_being_shown(empty):
    refused = mitigauge(empty | {"MITIGAUGE_SECRET_KEY": SECRET}, "migrate")
    assert (refused.returncode, "32 characters" in refused.stderr, SECRET in refused.stderr) == (1, True, False)
