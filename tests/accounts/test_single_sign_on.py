"""Against a real OpenID provider on loopback, whose users are synthetic."""

import os
import socket
import subprocess
import sys

import httpx
import pytest

from mitigauge.base.locations import cache_dir
from tests.support.in_process import InProcessService
from tests.support.people import client_of, invitation_for
from tests.support.waiting import wait_until

# Apart from our own packages, since it needs an older Authlib.
PROVIDER = ("oidc-provider-mock==0.3.4", "authlib==1.6.*")


def installed_provider():
    folder = cache_dir() / f"{PROVIDER[0].replace('==', '-')}-{sys.implementation.cache_tag}"
    if not folder.exists():
        draft = folder.with_name(f"{folder.name}-{os.getpid()}")
        subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", "--target", draft, *PROVIDER], check=True)
        draft.rename(folder)
    return folder


@pytest.fixture(scope="module")
def issuer():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-S", "-m", "oidc_provider_mock", "--port", str(port)]

    def is_up():
        assert provider.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(command, env={"PYTHONPATH": str(installed_provider())}) as provider:
        try:
            wait_until(is_up, 120, what="the provider")
            yield f"http://localhost:{port}"
        finally:
            provider.terminate()


def settings(issuer, **more):
    given = {"ISSUER": issuer, "CLIENT_ID": "mitigauge", "CLIENT_SECRET": "secret", **more}
    return {f"MITIGAUGE_OIDC_{name}": value for name, value in given.items()}


@pytest.fixture(scope="module")
def service(issuer, stores):
    with InProcessService(stores, settings(issuer)) as running:
        yield running


def callback_for(browser, subject, email, verified=True, **altered):
    """Goes through the provider's own form."""
    authorize = httpx.URL(browser.get("/auth/oidc").headers["location"])
    assert authorize.params["code_challenge_method"] == "S256"
    claims = {"email": email, "email_verified": verified}
    with httpx.Client(trust_env=False) as provider:
        provider.put(authorize.join(f"/users/{subject}"), json=claims).raise_for_status()
        return provider.post(authorize.copy_merge_params(altered), data={"sub": subject}).headers["location"]


def outcome(browser, callback):
    place = browser.get(callback).headers["location"]
    me = browser.get("/auth/me")
    return (me.json()["name"], me.json()["role"]) if me.is_success else place.removeprefix("/sign-in?refused=")


def signed_in(service, *arguments, **options):
    browser = client_of(service)
    return outcome(browser, callback_for(browser, *arguments, **options))


def test_a_user_is_found_by_a_verified_address_once_and_by_identity_after(service):
    user = invitation_for(service, "operator", "ann@example.org")["user"]
    assert signed_in(service, "claimant", "ann@example.org", verified=False) == "unverified"
    assert signed_in(service, "bob", "bob@example.org") == "stranger"
    assert signed_in(service, "ann", "Ann@Example.org") == ("ann@example.org", "operator")
    assert signed_in(service, "ann", "renamed@example.org") == ("ann@example.org", "operator")
    assert signed_in(service, "successor", "ann@example.org") == "stranger"
    service.api.patch(f"/users/{user['id']}", json={"disabled": True}).raise_for_status()
    assert signed_in(service, "ann", "ann@example.org") == "disabled"


def test_an_answer_counts_only_for_the_browser_and_the_request_that_it_was_for(service):
    invitation_for(service, "viewer", "cy@example.org")
    own, other = client_of(service), client_of(service)
    callback = callback_for(own, "cy", "cy@example.org")
    assert outcome(other, callback) == "browser"
    other.get("/auth/oidc")
    assert outcome(other, callback) == "browser"
    assert signed_in(service, "cy", "cy@example.org", nonce="another") == "provider"
    assert outcome(own, callback) == ("cy@example.org", "viewer")


def test_newcomers_get_the_configured_role(issuer, start_bare_service):
    welcoming = start_bare_service(env=settings(issuer, ROLE="viewer"))
    assert signed_in(welcoming, "di", "di@example.org") == ("di@example.org", "viewer")
