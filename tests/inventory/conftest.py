import pytest

from tests.service.scripted_agent import ScriptedAgent
from tests.settings.machines import captured, facts_of


@pytest.fixture
def service(ticking_service):
    return ticking_service


@pytest.fixture
def agent_in(service):
    """Makes scripted agents, each in the state of a real capture."""
    agents = []

    def make(capture):
        agents.append(agent := ScriptedAgent(service))
        agent.state = captured(capture)
        agent.facts = facts_of(agent.state)
        agent.poll()
        return agent

    yield make
    for each in agents:
        each.http.close()
