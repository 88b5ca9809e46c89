from dataclasses import replace

from mitigauge.insight.inventory.members import members_of
from mitigauge.store.database import transaction
from tests.settings.machines import captured
from tests.support.ticking import sql


def member(agent, use=None):
    with transaction() as db:
        (found,) = members_of(db, [agent.name], use=use)
    return found


def test_machines_that_differ_only_in_their_disks_share_a_profile_and_are_twins(agent_in):
    first, second, other = agent_in("epyc--default"), agent_in("epyc--default"), agent_in("epyc--mitigations-off")
    second.state = replace(second.state, cmdline=f"root=UUID=1 {second.state.cmdline}", raw=f"{second.state.raw}\n")
    second.poll()
    assert member(first).state_id != member(second).state_id
    assert member(first).posture is member(second).posture
    assert member(first).twin_key == member(second).twin_key != member(other).twin_key
    assert member(first).build == member(other).build is not None


def test_a_snapshot_from_before_profiles_gives_the_same_member(service, agent_in):
    agent = agent_in("haswell--mitigations-off")
    before = member(agent, "users")
    sql(service, "UPDATE snapshots SET profile_id = NULL")
    assert before.violations
    assert member(agent, "users") == before


def test_a_machine_is_not_judged_by_what_a_run_does_to_it(agent_in):
    agent = agent_in("epyc--default")
    before = member(agent, "users")
    agent.start_run()
    assert agent.poll()
    agent.state, agent.facts = captured("epyc--mitigations-off"), replace(agent.facts, cpus=agent.facts.cpus + 1)
    agent.poll()
    during = member(agent, "users")
    assert (during.violations, during.cpus, during.twin_key) == (before.violations, before.cpus, before.twin_key)
    assert not during.posture.has_mitigations_off
