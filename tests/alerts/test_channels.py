"""Apprise as we use it, against receivers on loopback."""

import io
import logging

import pytest
from apprise.plugins.slack import NotifySlack

from mitigauge.base.errors import UserError
from mitigauge.present.alerts import channels
from tests.support.receivers import SECRET

MARKUP = "<!channel> <b>*db1*</b> & :smile:"
MESSAGE = channels.Message(7, "run-failed", f"Run failed: {MARKUP}", MARKUP, "http://127.0.0.1/runs/1")


@pytest.fixture(autouse=True)
def _no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def log(caplog):
    """All that reaches the root logger, where a service has its handler. `caplog` alone also hears what does not."""
    caplog.set_level(logging.DEBUG)
    handler = logging.StreamHandler(io.StringIO())
    handler.addFilter(lambda record: record.name != "mail.log")  # the receiver's own
    logging.root.addHandler(handler)
    yield handler.stream
    logging.root.removeHandler(handler)


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        (f"mailtos://ops:{SECRET}@example.org?smtp=mx.example.org&to=a@example.org", "mailtos://mx.example.org/…"),
        (f"https://hooks.slack.com/services/T0{SECRET}/B01/{SECRET}", "slack://…"),
        (f"slack://xoxb-1234-{SECRET}/#ops", "slack://…"),
        (f"jsons://me:{SECRET}@example.org:8443/{SECRET}?-key={SECRET}&:team=db", "jsons://example.org:8443/…"),
        (f"https://me:{SECRET}@example.org:8443/{SECRET}?key={SECRET}", "https://example.org:8443/…"),
    ],
)
def test_an_address_shows_no_secret(url, shown):
    assert channels.address_of(url).replace(":587", "") == shown


@pytest.mark.parametrize(
    ("url", "message"),
    [
        (f"ftp://example.org/{SECRET}", "starts with"),
        (f"http://127.0.0.1/{SECRET} syslog://", "one URL"),
        (f"https:///{SECRET}", "not a complete webhook URL"),
        (f"http://[{SECRET}", "not a complete webhook URL"),
        (f"http://u:a{SECRET}/b@127.0.0.1/", "not a complete webhook URL"),
        ("dbus://", "starts with"),
        ("syslog://", "starts with"),
        (f"file:///tmp/{SECRET}", "starts with"),
        (f"json://127.0.0.1/{SECRET} syslog://", "one URL"),
        (f"slack://T01/B01/{SECRET}?template=/tmp/blocks.json", "takes only"),
        (f"slack://T01/B01/{SECRET}?to=ops&%54emplate=/tmp/blocks.json", "takes only"),
        (f"mailto://ops:{SECRET}@example.org?pgppub=/tmp/key", "takes only"),
        (f"json://127.0.0.1/{SECRET}?optional=yes", "takes only"),
        (f"mailto://ops:{SECRET}@example.org?to=nobody", "no valid recipient"),
        (f"slack://{SECRET}", "not a complete Slack URL"),
        (f"mailto://u:a/{SECRET}@127.0.0.1:1?from=a@example.org&to=b@example.org", "not a complete mail URL"),
        ("json://", "not a complete webhook URL"),
        (f"json://[{SECRET}", "not a complete webhook URL"),
    ],
)
def test_a_url_is_refused_without_being_quoted(url, message, log):
    with pytest.raises(UserError, match=message) as refusal:
        channels.address_of(url)
    assert SECRET not in f"{refusal.value} {log.getvalue()}"


def test_slack_is_sent_text_that_cannot_mention_or_link(hook, monkeypatch):
    monkeypatch.setattr(NotifySlack, "webhook_url", f"http://127.0.0.1:{hook.port}/services")
    assert channels.send(f"https://hooks.slack.com/services/T01/B01/{SECRET}", MESSAGE) is None
    [request] = hook.requests
    [attachment] = request["body"]["attachments"]
    escaped = "&lt;!channel&gt; &lt;b&gt;*db1*&lt;/b&gt; &amp; :smile:"
    assert request["path"] == f"/services/T01/B01/{SECRET}"
    assert request["body"]["mrkdwn"] is False
    assert (attachment["title"], attachment["text"]) == (f"Run failed: {escaped}", f"{escaped}\n\n{MESSAGE.link}")


def test_a_form_gets_the_same_fields_as_json(hook):
    assert channels.send(hook.url.replace("json", "form"), MESSAGE) is None
    [body] = hook.about(MARKUP)
    assert (body["id"], body["event"], body["type"], body["link"]) == ("7", "run-failed", "failure", MESSAGE.link)


@pytest.mark.parametrize(
    "path",
    [
        "/",
        f"/hooks/a@b/c:d//{SECRET}/?api-version=1&sp=%2Frun&sig=a+b%3D&flag",
        "/?method=GET&optional=yes&template=/tmp/blocks.json&+X-Key=1&:title=",
    ],
)
def test_an_ordinary_address_is_posted_to_as_typed(hook, path):
    assert channels.send(f"http://127.0.0.1:{hook.port}{path}", MESSAGE) is None
    [request] = hook.requests
    assert (request["path"], request["body"]["title"], request["headers"]["X-Key"]) == (path, MESSAGE.title, None)


def test_an_https_address_is_never_sent_to_in_the_clear(hook, log):
    problem = channels.send(f"https://127.0.0.1:{hook.port}/{SECRET}?key={SECRET}&verify=no", MESSAGE)
    assert ("Connection error" in problem, hook.requests) == (True, [])
    assert SECRET not in f"{problem} {log.getvalue()}"


def test_a_redirect_is_a_failure(hook):
    hook.status = 302
    assert "302" in channels.send(hook.url, MESSAGE)
    assert "302" in channels.send(f"http://127.0.0.1:{hook.port}/?redirect=yes&optional=yes", MESSAGE)


def test_a_mail_servers_refusal_is_told_without_the_password(mailbox, log):
    problem = channels.send(mailbox.url.replace(SECRET, f"not{SECRET}"), MESSAGE)
    assert "535" in problem
    assert SECRET not in f"{problem} {log.getvalue()}"


def test_a_receiver_that_never_answers_is_a_failure(hook, monkeypatch):
    monkeypatch.setattr(channels, "TIMEOUT_SECONDS", 0.2)
    hook.answering.clear()
    assert channels.send(hook.url, MESSAGE) == "It did not answer in 0.2 s."
