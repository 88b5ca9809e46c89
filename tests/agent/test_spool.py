"""The spool and the client, against a server on loopback that answers as it is told."""

import errno
import json
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from mitigauge_agent.runner import spool as spooling
from mitigauge_agent.runner.client import Client, ServiceFailed, Unreachable
from mitigauge_agent.runner.spool import Spool
from mitigauge_core.connection.credentials import Credentials, save_credentials
from mitigauge_core.protocol import MAX_REQUEST_BYTES, MAX_REQUEST_VALUES
from tests.support.jobs import AGENT


@pytest.fixture
def server():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            report = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status, headers = running.answers.get(report, (204, {}))
            running.seen.append((report, status))
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as running:
        running.answers, running.seen, running.url = {}, [], f"http://127.0.0.1:{running.server_port}"
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        yield running
        running.shutdown()


@pytest.fixture
def spool(tmp_path):
    filled = Spool(tmp_path)
    for route, report in (("trials", "first"), ("trials", "second"), ("end", "end")):
        filled.add(f"jobs/job/{route}", report)
    return filled


def taken(server):
    return [report for report, status in server.seen if status == 204]


@pytest.mark.parametrize("status", [429, 503])
def test_nothing_is_sent_until_retry_after_has_passed(server, spool, status, monkeypatch):
    client, server.answers = Client(server.url, "token"), {"first": (status, {"Retry-After": "100"})}
    for _ in range(3):
        with pytest.raises(Unreachable):
            spool.send(client)
        server.answers = {}
    assert (server.seen, 90 < client.seconds_to_wait <= 100) == ([("first", status)], True)
    later = time.monotonic() + 101
    monkeypatch.setattr(time, "monotonic", lambda: later)
    spool.send(client)
    assert taken(server) == ["first", "second", "end"]


@pytest.mark.parametrize(("said", "most"), [("86400", 300), ("9" * 400, 300), ("soon", 0), ("-5", 0)])
def test_no_retry_after_silences_an_agent_for_long(server, said, most):
    client, server.answers = Client(server.url, "token"), {"it": (429, {"Retry-After": said})}
    with pytest.raises(Unreachable):
        client.post("poll", '"it"')
    assert most - 30 < client.seconds_to_wait <= most


def test_a_report_that_the_service_fails_on_holds_up_no_trial_and_the_end_only_for_a_while(server, spool, monkeypatch):
    client, server.answers = Client(server.url, "token"), {"first": (500, {})}
    for _ in range(2):
        with pytest.raises(ServiceFailed):
            spool.send(client, "job")
    assert (taken(server), spool.has_set_aside("job")) == (["second"], False)
    monkeypatch.setattr(spooling, "_PATIENCE_SECONDS", 0)
    spool.send(client, "job")
    assert (taken(server), spool.has_set_aside("job"), spool.is_empty()) == (["second", "end"], True, True)
    server.answers = {}
    assert [error for _, error in spool.resend(client, only_failed=True)] == [None]
    assert (taken(server), spool.undelivered()) == (["second", "end", "first"], [])


def test_an_oversized_or_damaged_report_blocks_nothing(server, tmp_path):
    spool = Spool(tmp_path)
    (tmp_path / "spool/000000001.json").write_text("[]")
    spool.add("jobs/job/trials", "x" * MAX_REQUEST_BYTES)
    spool.add("jobs/job/trials", "," * (MAX_REQUEST_VALUES + 1))
    spool.add("jobs/job/end", "end")
    spool.send(Client(server.url, "token"))
    assert (server.seen, len(spool.undelivered())) == ([("end", 204)], 3)


def test_resend_delivers_the_trials_that_were_refused(server, spool, tmp_path):
    def resend():
        return subprocess.run([*AGENT, "resend", "--data-dir", tmp_path], capture_output=True, text=True)

    save_credentials(tmp_path, Credentials(server.url, "machine", "token"))
    server.answers = {"first": (413, {})}
    spool.send(Client(server.url, "token"))
    still = resend()
    assert (still.returncode, still.stdout, "Too Large" in still.stderr) == (1, "Trials delivered: 0 of 1.\n", True)
    server.answers = {}
    assert resend().stdout == "Trials delivered: 1 of 1.\n"
    assert (taken(server), spool.undelivered()) == (["second", "end", "first"], [])


def test_the_trial_during_which_the_disk_fills_is_kept(tmp_path, server, monkeypatch):
    def full_disk(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    spool = Spool(tmp_path)
    with monkeypatch.context() as patched:
        patched.setattr(spooling, "write_durably", full_disk)
        spool.add("jobs/1/trials", "measured")
        with pytest.raises(OSError, match="No space"):
            spool.add("jobs/1/end", "ended")
    Spool(tmp_path).send(Client(server.url, "token"))
    assert server.seen == [("measured", 204)]
