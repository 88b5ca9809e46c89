"""The work that each tick does on the destinations' encrypted URLs."""

from unittest.mock import patch

from sqlalchemy.orm import Session

from mitigauge.store.alerts import encryption
from mitigauge.store.database import connect
from mitigauge.store.models.alerts import Destination


def test_a_url_under_the_first_key_is_decrypted_once(bare_service):
    engine, keys = connect(bare_service.database_url), ["first", "second"]
    destination = Destination(name="decrypted once", address="127.0.0.1", events=[], base_url="http://127.0.0.1")
    encryption.store_url(destination, "json://127.0.0.1/hook", keys)
    with Session(engine) as db, patch.object(encryption, "_decrypted", wraps=encryption._decrypted) as decrypt:
        db.add(destination)  # never committed
        encryption.encrypt_stored_urls(db, keys)
        assert [call.args[0] for call in decrypt.call_args_list].count(destination) == 1
    engine.dispose()
