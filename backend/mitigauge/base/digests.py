"""Derives keys from content, so that equal things are stored once without being looked up first."""

import hashlib
import json
import uuid

_spell = json.JSONEncoder(sort_keys=True).encode


def content_id(*parts: object) -> uuid.UUID:
    return uuid.UUID(bytes=hashlib.sha256(_spell(parts).encode()).digest()[:16])
