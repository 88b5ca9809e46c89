"""Users of a running service, who join as real ones do."""

import uuid

from tests.support.service import api_client

PASSWORD = "correct horse battery"


def client_of(service, token=None):
    """With no token, it keeps cookies and sends the dashboard's header."""
    headers = {"Authorization": f"Bearer {token}"} if token else {"X-Requested-With": "test"}
    return api_client(service.url, headers)


def invitation_for(service, role, name=None):
    added = service.api.post("/users", json={"name": name or f"{role}-{uuid.uuid4().hex[:8]}", "role": role})
    return added.raise_for_status().json()


class Colleague:
    def __init__(self, service, role):
        invitation = invitation_for(service, role)
        self.id, self.name, self.api = invitation["user"]["id"], invitation["user"]["name"], client_of(service)
        acceptance = {"token": invitation["url"].partition("#")[2], "password": PASSWORD}
        self.api.put("/auth/invitation", json=acceptance).raise_for_status()

    def token(self, **fields):
        return self.api.post("/tokens", json={"name": "script", **fields}).raise_for_status().json()
