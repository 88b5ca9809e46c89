"""From a cause to a receiver, through the real worker."""

from datetime import UTC, datetime

import psycopg
import pytest

from mitigauge.embedded.data_folder import DataFolder
from mitigauge.present.alerts.deliveries import MOST_ATTEMPTS
from tests.support.people import Colleague
from tests.support.receivers import SECRET, webhook_receiver
from tests.support.ticking import alerts_about, command, let_ticks_pass, sql
from tests.support.waiting import wait_until


@pytest.fixture
def service(ticking_processes):
    return ticking_processes


def finish_a_run(agent, **fields):
    run_id = agent.start_run(**fields)
    agent.do(agent.poll())
    return run_id


def wait_for_delivery(service, agent, **expected):
    def delivery():
        [alert] = alerts_about(service, agent.name)
        return next((each for each in alert["deliveries"] if expected.items() <= each.items()), None)

    return wait_until(delivery, what=f"a delivery with {expected}", pause=0.3)


def test_a_finished_run_reaches_mail_and_a_webhook_as_text(service, agent, add_destination, hook, mailbox):
    add_destination(hook.url)
    add_destination(mailbox.url, events=["run-finished"])
    add_destination(hook.url, events=["run-failed"])
    # The API refuses such a name, but an earlier release may have stored one.
    run_id, name = agent.start_run(), f"<b>Größe</b>\r\nBcc: other@example.org {agent.name}"
    sql(service, "UPDATE runs SET name = %s WHERE id = %s", name, run_id)
    agent.do(agent.poll())
    title, link = f"Run finished: <b>Größe</b> Bcc: other@example.org {agent.name}", f"{service.url}/runs/{run_id}"
    [mail], [posted] = wait_until(lambda: mailbox.about(agent.name)), wait_until(lambda: hook.about(agent.name))

    assert (mail["Subject"], mail["Bcc"], mail.get_content_type()) == (title, None, "text/plain")
    assert mailbox.envelopes[0].rcpt_tos == ["team@example.org"]
    assert mail.get_content().splitlines() == posted["message"].splitlines()
    assert posted["message"].startswith("These results compare a setting with itself")
    assert posted["message"].endswith(link)
    [alert] = alerts_about(service, agent.name)
    assert [posted[key] for key in ("id", "event", "title", "link")] == [alert["id"], "run-finished", title, link]
    assert (hook.requests[0]["path"], hook.requests[0]["headers"]["X-Key"]) == (f"/hooks/{SECRET}", SECRET)
    assert len(alert["deliveries"]) == 2


def test_a_failed_delivery_is_visible_retried_given_up_on_and_revived(service, agent, add_destination, hook):
    hook.status = 503
    destination = add_destination(hook.url, events=["run-finished"])
    finish_a_run(agent)
    failed = wait_for_delivery(service, agent, attempts=1)
    assert (failed["state"], "503" in failed["problem"]) == ("pending", True)
    assert datetime.fromisoformat(failed["due_at"]) > datetime.now(UTC)
    assert service.api.get("/alert-destinations").json()[0]["undelivered"] == 1
    assert "(1 undelivered)" in command(service, "alerts", "destinations")
    assert agent.name in command(service, "alerts", "list", "--undelivered")

    # No message announces this attempt, so it also shows that a lost message loses nothing.
    sql(service, "UPDATE alert_deliveries SET due_at = now(), attempts = %s", MOST_ATTEMPTS - 1)
    assert wait_for_delivery(service, agent, state="failed")["due_at"] is None

    hook.status = 200
    command(service, "alerts", "retry", str(failed["id"]))
    assert wait_for_delivery(service, agent, state="sent")["problem"] is None
    assert len(hook.about(agent.name)) == 3
    assert service.api.post(f"/alert-deliveries/{failed['id']}/retry").status_code == 409
    assert service.api.get("/alerts?undelivered=true").json() == []

    change = {"url": hook.url + "&-more=1"}
    changed = service.api.patch(f"/alert-destinations/{destination['id']}", json=change).raise_for_status()
    worker_log = (DataFolder(service.data_dir).logs / "worker.log").read_text()
    assert "did not reach" in worker_log
    shown = [service.api.get(route).text for route in ("/alert-destinations", "/alerts", "/audit")]
    assert SECRET not in "".join([*shown, changed.text, str(destination), str(failed), worker_log, service.output])


def test_as_many_silent_destinations_as_worker_threads_hold_up_nothing(service, agent, add_destination, hook):
    with webhook_receiver() as silent:
        silent.answering.clear()
        slow = [add_destination(silent.url, events=["run-finished"]) for _ in range(4)]
        finish_a_run(agent)
        wait_until(lambda: len(silent.requests) >= 4)
        # While they wait, no transaction has a row locked: one that has is given an id.
        idle = "SELECT count(backend_xid) FROM pg_stat_activity WHERE state = 'idle in transaction'"
        wait_until(lambda: sql(service, idle) == [(0,)])

        service.api.delete(f"/alert-destinations/{slow[0]['id']}").raise_for_status()
        add_destination(hook.url, events=["run-finished"])
        finish_a_run(agent)
        wait_until(lambda: hook.about(agent.name))
        let_ticks_pass(service)
        assert not any(d["state"] == "sent" for d in alerts_about(service, agent.name)[0]["deliveries"])


def test_a_failure_is_recorded_while_its_destination_is_being_deleted(service, agent, add_destination, hook):
    hook.status = 500
    hook.answering.clear()
    destination = add_destination(hook.url, events=["run-finished"])
    finish_a_run(agent)
    wait_until(lambda: hook.requests)
    with psycopg.connect(service.database_url) as deleting:
        deleting.execute("SELECT FROM alert_destinations WHERE id = %s FOR UPDATE", (destination["id"],))
        hook.answering.set()
        wait_until(lambda: alerts_about(service, agent.name)[0]["deliveries"][0]["problem"], 20)


def test_the_command_line_adds_tests_and_deletes_a_destination(service, add_destination, hook):
    added = command(service, "alerts", "add", "pager", "--event", "run-failed", stdin=f"{hook.url}\n")
    assert added == f"pager: json://127.0.0.1:{hook.port}/… for run-failed\n"
    assert command(service, "alerts", "test", "pager") == "pager accepted it.\n"
    hook.status = 403
    refused = service.cli("alerts", "test", "pager")
    assert (refused.returncode, "403" in refused.stderr) == (1, True)
    assert "undelivered" not in command(service, "alerts", "destinations")
    command(service, "alerts", "delete", "pager")
    assert service.api.get("/alert-destinations").json() == []


def test_only_admins_keep_destinations_and_a_bad_one_is_not_stored(service, add_destination, hook):
    taken = add_destination(hook.url, events=[])
    operator = Colleague(service, "operator").api
    new = {"name": "new", "url": hook.url}
    replies = [operator.get("/alerts"), operator.get("/alert-destinations")]
    replies += [operator.post("/alert-destinations", json=new)]
    for fault in ({"name": taken["name"]}, {"url": "syslog://"}, {"events": ["test"]}):
        replies.append(service.api.post("/alert-destinations", json=new | fault))
    assert [each.status_code for each in replies] == [403, 403, 403, 409, 422, 422]
    assert service.api.get("/alert-destinations").json() == [taken]
