import pytest

from mitigauge.base.logs import without_secrets


@pytest.mark.parametrize(
    ("text", "logged"),
    [
        ("GET /shared/mg_0123456789abcdef failed", "GET /shared/mg_… failed"),
        ("to https://hooks.example.org/T1/hunter2?x=1 twice", "to https://hooks.example.org/… twice"),
        ("https://example.org?code=hunter2", "https://example.org/…"),
        ("redis://:hunter2@queue:6379/0", "redis://queue:6379/…"),
        ("postgresql://owner:hunter2@[::1]:5432/db", "postgresql://[::1]:5432/…"),
        ("postgresql://hunter2:12/hunter2@db/name", "postgresql://…"),
        ("slack://hunter2/hunter2", "slack://…"),
        ("null value\nDETAIL:  Failing row contains (hunter2).\n[SQL: x]", "null value\nDETAIL: …\n[SQL: x]"),
        ("Run 12 could not be added to history", "Run 12 could not be added to history"),
    ],
)
def test_what_may_be_a_secret_is_cut(text, logged):
    assert without_secrets(text) == logged
