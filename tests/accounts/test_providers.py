"""Single sign-on against a stand-in on loopback, which answers as Okta's and Entra's documentation says they do."""

import base64
import json
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote_plus

import httpx
import pytest
from joserfc import jwt
from joserfc.jwk import KeySet, RSAKey

from mitigauge.web.accounts import single_sign_on
from tests.accounts.test_single_sign_on import outcome, settings
from tests.support.in_process import InProcessService
from tests.support.people import client_of, invitation_for

SECRET = "a+b%2Fc d:e~"
TENANT = "/aaaabbbb-0000-cccc-1111-dddd2222eeee/v2.0"
KEY = RSAKey.generate_key(2048, auto_kid=True)


class Provider(BaseHTTPRequestHandler):
    def do_GET(self):
        issuer, userinfo = self.server.issuer, self.server.userinfo
        if self.path.endswith("/keys"):
            self.reply(KeySet([KEY]).as_dict())
        elif self.path.endswith("/userinfo"):
            self.reply(userinfo, 200 if userinfo and self.headers["Authorization"] == "Bearer access" else 401)
        else:
            endpoints = {f"{name}_endpoint": f"{issuer}/{name}" for name in ("authorization", "token", "userinfo")}
            self.reply({"issuer": issuer, "jwks_uri": f"{issuer}/keys", **endpoints})

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        secret = base64.b64decode(self.headers["Authorization"].split()[1]).decode().partition(":")[2]
        if self.server.decode(secret) != SECRET:
            return self.reply({"error": "invalid_client"}, 401)
        now = int(time.time())
        claims = {"iss": self.server.issuer, "aud": "mitigauge", "iat": now, "exp": now + 60, **self.server.claims}
        token = jwt.encode({"alg": "RS256", "kid": KEY.kid}, claims, KEY)
        return self.reply({"id_token": token, "access_token": "access"})

    def reply(self, document, status=200):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(document).encode())


def provider_at(path, stores):
    """Yields a function that signs in through it, and the service."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Provider) as provider:
        provider.issuer = f"http://127.0.0.1:{provider.server_port}{path}"
        threading.Thread(target=provider.serve_forever, daemon=True).start()
        service = InProcessService(stores, settings(provider.issuer, CLIENT_SECRET=SECRET))

        def sign_in(subject, claims, userinfo=None, decode=unquote_plus):
            browser, provider.userinfo, provider.decode = client_of(service), userinfo, decode
            asked = httpx.URL(browser.get("/auth/oidc").headers["location"]).params
            provider.claims = {"sub": subject, "nonce": asked["nonce"], **claims}
            if "profile" not in asked["scope"].split():
                provider.claims.pop("preferred_username", None)
            return outcome(browser, f"/auth/oidc/callback?code=code&state={asked['state']}")

        try:
            yield sign_in, service
        finally:
            service.stop()
            provider.shutdown()


@pytest.fixture(scope="module")
def okta(stores):
    yield from provider_at("/oauth2/default", stores)


@pytest.fixture(scope="module")
def entra(stores):
    yield from provider_at(TENANT, stores)


def invited(service):
    return invitation_for(service, "operator", f"k{uuid.uuid4().hex}@example.org")["user"]["name"]


def test_okta_verifies_an_address_only_in_its_userinfo(okta):
    sign_in, service = okta
    ann = invited(service)
    thin, info = {"email": ann}, {"sub": "ann", "email": ann, "email_verified": True}
    for claims, userinfo in [
        (thin, None),
        (thin, info | {"email_verified": False}),
        (thin, info | {"sub": "another"}),
        (thin, info | {"email": "admin"}),
        (thin, info | {"email": ann.replace("k", "\N{KELVIN SIGN}")}),
        (thin | {"email_verified": False}, info),
        (thin | {"xms_edov": True}, None),
    ]:
        assert sign_in("ann", claims, userinfo) == "unverified"
    assert sign_in("ann", thin, info | {"email": "another@example.org"}) == "stranger"
    assert sign_in("ann", thin, info) == (ann, "operator")
    assert sign_in("ann", thin, None) == (ann, "operator")


def test_a_provider_that_does_not_decode_the_secret_works_too(okta):
    sign_in, service = okta
    claims = {"email": invited(service), "email_verified": True}
    assert sign_in("bob", claims, decode=lambda _: "wrong") == "provider"
    assert sign_in("bob", claims, decode=str) == (claims["email"], "operator")


def test_entra_names_a_member_by_their_sign_in_name_and_never_by_an_unverified_address(entra):
    sign_in, service = entra
    ann, guest = invited(service), {"idp": "https://sts.windows.net/another-tenant/"}
    assert sign_in("claimant", {"email": ann, "preferred_username": "claimant@example.org"}) == "stranger"
    for claims in (guest, guest | {"xms_edov": False}, {"acct": 1}):
        assert sign_in("guest", {"email": ann, "preferred_username": ann, **claims}) == "unverified"
    assert sign_in("ann", {"preferred_username": ann}) == (ann, "operator")
    assert sign_in("successor", {"preferred_username": ann}) == "stranger"
    visitor = invited(service)
    assert sign_in("visitor", guest | {"email": visitor, "xms_edov": True}) == (visitor, "operator")


@pytest.mark.parametrize(
    ("issuer", "is_trusted"),
    [
        (f"https://login.microsoftonline.com{TENANT}", True),
        ("https://login.microsoftonline.com/9188040d-6c67-4c5b-b112-36a304b66dad/v2.0", False),
        (f"https://shop.ciamlogin.com{TENANT}", False),
        ("https://login.example.org/realms/staff", False),
    ],
)
def test_a_sign_in_name_counts_only_in_an_organisations_tenant(issuer, is_trusted):
    address = single_sign_on._verified_address({"iss": issuer, "preferred_username": "ann@example.org"})
    assert address == ("ann@example.org" if is_trusted else None)
