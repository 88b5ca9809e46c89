"""A link ends with the token or user that made it, and a restore brings back nothing that was taken away."""

import pytest

from tests.serve.stored_runs import store_run
from tests.support.people import PASSWORD, Colleague, client_of
from tests.support.ticking import sql


@pytest.fixture
def service(bare_service):
    return bare_service


def link_by(api, run_id, **fields):
    return api.post("/shares", json={"run_id": run_id, **fields}).raise_for_status().json()


def works(service, link):
    return client_of(service).get(link["url"].removeprefix(service.url)).is_success


def listed(service, link):
    return next(each for each in service.api.get("/shares").json() if each["id"] == link["id"])


def signed_in(service, **credentials):
    """Returns a client with a session, or None if the sign-in is refused."""
    client = client_of(service)
    return client if client.post("/auth/session", json=credentials).is_success else None


def test_a_link_ends_with_its_token_but_not_with_a_sign_out(service):
    maker, run_id = Colleague(service, "runner"), store_run(service)
    token, other = maker.token(days=2), maker.token()
    session = signed_in(service, name=maker.name, password=PASSWORD)
    makers = [client_of(service, token["token"]), signed_in(service, token=token["token"])]
    links = [link_by(api, run_id, days=30) for api in (*makers, client_of(service, other["token"]), session)]
    assert [each["expires_at"] == token["expires_at"] for each in links] == [True, True, False, False]

    session.delete("/auth/session").raise_for_status()
    assert [works(service, each) for each in links] == [True] * 4
    maker.api.delete(f"/tokens/{token['id']}").raise_for_status()
    assert [works(service, each) for each in links] == [False, False, True, True]
    assert [listed(service, each)["ended"] for each in links[1:3]] == ["The API token that made it was revoked.", None]


@pytest.mark.parametrize(
    ("loss", "gain"), [({"disabled": True}, {"disabled": False}), ({"role": "viewer"}, {"role": "runner"})], ids=str
)
def test_a_link_stays_ended_when_its_maker_gets_their_rights_back(service, loss, gain):
    maker, run_id = Colleague(service, "operator"), store_run(service)
    link = link_by(maker.api, run_id)
    service.api.patch(f"/users/{maker.id}", json={"role": "runner"}).raise_for_status()
    assert works(service, link)
    for change in (loss, gain):
        service.api.patch(f"/users/{maker.id}", json=change).raise_for_status()
        assert not works(service, link)
        assert maker.name in listed(service, link)["ended"]
    assert works(service, link_by(signed_in(service, name=maker.name, password=PASSWORD), run_id))


def test_what_was_taken_away_stays_so_through_any_restores(start_service, tmp_path):
    service = start_service("--no-local-agent")

    def direct(*arguments):
        ended = service.cli(*arguments, "--data-dir", service.data_dir)
        assert ended.returncode == 0, ended.stderr

    direct("backup", tmp_path / "before-them.zip")
    ann, disabled, lowered = (Colleague(service, "operator") for _ in range(3))
    run_id, purged = store_run(service), store_run(service)
    view = ann.api.post("/saved-views", json={"name": "one", "view": "run", "choices": {"run": run_id}}).json()
    revoked, kept, signed_out = ann.token(), ann.token(), signed_in(service, name=lowered.name, password=PASSWORD)
    old_cookies = dict(signed_out.cookies)
    links = {
        "kept": link_by(ann.api, run_id),
        "revoked": link_by(ann.api, purged),
        "of a token": link_by(client_of(service, revoked["token"]), run_id),
        "of a user": link_by(disabled.api, run_id),
        "of a view": link_by(ann.api, None, saved_view_id=view["id"]),
    }
    direct("backup", tmp_path / "with-them.zip")

    for route in (f"/tokens/{revoked['id']}", f"/shares/{links['revoked']['id']}", f"/saved-views/{view['id']}"):
        ann.api.delete(route).raise_for_status()
    for route in (f"/runs/{purged}", f"/deleted-runs/{purged}"):
        service.api.delete(route).raise_for_status()
    signed_out.delete("/auth/session").raise_for_status()
    signed_out.cookies.update(old_cookies)
    ann.api.put("/auth/password", json={"current": PASSWORD, "new": PASSWORD[::-1]}).raise_for_status()
    service.api.patch(f"/users/{disabled.id}", json={"disabled": True}).raise_for_status()
    service.api.patch(f"/users/{lowered.id}", json={"role": "viewer"}).raise_for_status()

    # A link of an earlier release may outlast its token.
    sql(service, "UPDATE tokens SET expires_at = now() WHERE id = %s", revoked["id"])

    for was_absent in (False, True):
        if was_absent:
            direct("restore", tmp_path / "before-them.zip", "--replace")
            former = str(sql(service, "SELECT * FROM former_users"))
            assert (ann.name in former, "argon2" in former) == (True, False)
        direct("restore", tmp_path / "with-them.zip", "--replace")
        assert service.api.get(f"/runs/{purged}").is_success
        assert [name for name, link in links.items() if works(service, link)] == ["kept"]
        clients = [client_of(service, kept["token"]), client_of(service, revoked["token"]), signed_out, disabled.api]
        assert [each.get("/auth/me").status_code for each in clients] == [200, 401, 401, 401]
        assert lowered.api.get("/auth/me").json()["role"] == "viewer"
        attempts = [(ann, PASSWORD), (ann, PASSWORD[::-1]), (disabled, PASSWORD)]
        assert [bool(signed_in(service, name=who.name, password=word)) for who, word in attempts] == [
            False,
            not was_absent,
            False,
        ]

    # The only admin of the backup has been disabled since. The service still lets one in.
    sql(service, "UPDATE users SET disabled_at = now() WHERE name = 'admin'")
    direct("restore", tmp_path / "before-them.zip", "--replace")
    service.stop()
    again = start_service("--no-local-agent", data_dir=service.data_dir)
    assert again.api.get("/auth/me").json()["name"] == "admin-2"


def test_a_restore_keeps_destinations_alert_ids_and_the_audit_log_as_they_are_now(start_bare_service, tmp_path):
    service = start_bare_service()
    api, backup = service.api, tmp_path / "backup.zip"

    def alert_id():
        return api.post(f"/alert-destinations/{kept}/test").raise_for_status().json()["id"]

    def audit_log():
        return [(each["at"], each["action"], each["user"]) for each in api.get("/audit").json()]

    kept, deleted = (
        api.post("/alert-destinations", json={"name": name, "url": "json://127.0.0.1:1/old"}).json()["id"]
        for name in ("kept", "deleted")
    )
    assert service.cli("backup", backup).returncode == 0
    api.patch(f"/alert-destinations/{kept}", json={"url": "json://127.0.0.1:2/new"}).raise_for_status()
    api.delete(f"/alert-destinations/{deleted}").raise_for_status()
    for _ in range(2):
        last_id, logged = alert_id(), audit_log()
        assert service.cli("restore", backup, "--replace").returncode == 0
        assert [each["address"] for each in api.get("/alert-destinations").json()] == ["json://127.0.0.1:2/…"]
        assert audit_log()[1:] == logged
        assert alert_id() > last_id
