import pytest

from tests.system.guest.lab import OPEN_POLICY, Lab


@pytest.fixture(scope="session")
def joined_lab(tmp_path_factory):
    joined = Lab(tmp_path_factory.mktemp("lab"))
    try:
        joined.guest.start()
        joined.join()
        yield joined
    finally:
        joined.close()


@pytest.fixture
def lab(joined_lab):
    """Its guest allows reboots and weakening, and must end byte for byte as it began."""
    joined_lab.set_policy(**OPEN_POLICY)
    before = joined_lab.looks()
    yield joined_lab
    assert joined_lab.looks() == before
