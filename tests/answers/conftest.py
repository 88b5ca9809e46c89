import pytest

from tests.service.scripted_agent import ScriptedAgent


@pytest.fixture
def service(bare_service):
    return bare_service


@pytest.fixture
def agent(bare_service):
    scripted = ScriptedAgent(bare_service)
    yield scripted
    scripted.http.close()
