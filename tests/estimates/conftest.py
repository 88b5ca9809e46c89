import uuid

import pytest

from tests.estimates.synthetic_twins import Twin


@pytest.fixture(scope="module")
def service(bare_service):
    return bare_service


@pytest.fixture(scope="module")
def twins(service):
    """Makes a family of twins. Its kernel is also the label that they all have."""
    made = []

    def family():
        kernel = f"6.1.0-{uuid.uuid4().hex[:6]}"

        def twin(**fields):
            made.append(Twin(service, kernel, **fields))
            return made[-1]

        return twin

    yield family
    for each in made:
        each.agent.http.close()
