"""Answers many idle agents' polls with one statement. In a large fleet, nearly all requests are such polls.

It is only a shortcut: a poll that it leaves unanswered goes to the route, which can answer any. So the statement may
leave out too much, but must never take a poll for which the route would do more than note the time.
"""

from collections.abc import Sequence

from sqlalchemy import text
from sqlalchemy.orm import Session

from mitigauge.control.agents.polling import idle_reply
from mitigauge.store.database import Json, now
from mitigauge.store.machines.polls import end_of_window
from mitigauge.store.models.runs import HOLDING, WAITING
from mitigauge_core.protocol import PROTOCOL_VERSION, LightPoll

# A crash may lose the times of the last few polls, which the next ones bring again. So no poll waits for the disk.
_WITHOUT_WAITING = text("SELECT set_config('synchronous_commit', 'off', true), set_config('lock_timeout', '3s', true)")
# It skips a machine that is locked. So it waits for no row, and has no place in the order of locks.
_NOTE_IDLE_POLLS = text(f"""
    WITH idle AS (
        SELECT machines.id, polls.number, polls.window_until
        FROM unnest(
            CAST(:tokens AS text[]), CAST(:digests AS text[]),
            CAST(:windows AS timestamptz[]), CAST(:observing AS text[])
        ) WITH ORDINALITY AS polls (token, digest, window_until, observing, number)
        JOIN tokens ON tokens.digest = polls.token
        JOIN machines ON machines.id = tokens.machine_id
        WHERE tokens.kind = 'agent' AND tokens.revoked_at IS NULL AND tokens.expires_at IS NULL
            AND machines.protocol = {PROTOCOL_VERSION} AND CAST(machines.poll_digest AS text) = polls.digest
            AND NOT EXISTS (SELECT FROM jobs WHERE machine_id = machines.id AND state IN {WAITING})
            AND NOT EXISTS (SELECT FROM jobs WHERE machine_id = machines.id AND state IN {HOLDING})
            AND NOT EXISTS (
                SELECT FROM observation_requests AS asked
                WHERE asked.machine_id = machines.id AND asked.ended_at IS NULL AND asked.due_at <= :now
                    AND CAST(asked.id AS text) IS DISTINCT FROM polls.observing
            )
            AND (polls.observing IS NULL OR NOT EXISTS (
                SELECT FROM jobs JOIN machines AS other ON other.id = jobs.machine_id
                WHERE jobs.state IN {HOLDING} AND (other.host_id = machines.id OR other.id = machines.host_id)
            ))
        FOR NO KEY UPDATE OF machines SKIP LOCKED
    )
    UPDATE machines SET last_seen_at = :now, window_until = idle.window_until
    FROM idle WHERE machines.id = idle.id
    RETURNING idle.number
""")


def answer_idle_polls(db: Session, polls: Sequence[tuple[str, LightPoll]]) -> list[Json | None]:
    """Takes polls of this protocol version, each with its token's digest. Returns a reply or None for each.

    A poll gets a reply if its machine is as the service knows it, and there is nothing for its agent to do.
    """
    db.execute(_WITHOUT_WAITING)
    columns = {
        "tokens": [token for token, _ in polls],
        "digests": [poll.digest for _, poll in polls],
        "windows": [end_of_window(poll.window_seconds) for _, poll in polls],
        "observing": [poll.observing for _, poll in polls],
    }
    idle = set(db.scalars(_NOTE_IDLE_POLLS, {**columns, "now": now()}))
    return [idle_reply(db, poll.digest) if number in idle else None for number, (_, poll) in enumerate(polls, 1)]
