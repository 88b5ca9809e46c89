"""A guest and its host, paused at the end of a maintenance window. Both agents are scripted."""

from tests.service.scripted_agent import ScriptedAgent
from tests.service.scripted_haswell import SYSCALL, Haswell


def test_a_paused_pair_waits_until_both_have_said_that_their_windows_are_open(api, agent, bare_service):
    host, guest = Haswell(ScriptedAgent(bare_service)), Haswell(agent)
    api.patch(f"/machines/{agent.machine_id}", json={"host": host.agent.name}).raise_for_status()
    agent.start_run(workloads=SYSCALL, settings=["as-is", "host:no-pti"])
    of_guest, of_host = guest.poll(), host.poll()
    agent.end(of_guest, "paused").raise_for_status()
    host.agent.end(of_host, "paused").raise_for_status()

    assert host.poll() is None
    agent.window_seconds = 0
    assert (guest.poll(), host.poll()) == (None, None)
    agent.window_seconds = None
    assert (guest.poll()["id"], host.poll()["id"]) == (of_guest["id"], of_host["id"])
