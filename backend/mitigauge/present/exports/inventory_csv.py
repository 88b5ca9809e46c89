"""Writes the inventory as CSV, with a row for each machine and a column for each vulnerability."""

import csv
import io
from collections.abc import Sequence
from datetime import UTC

from mitigauge.ingest.readers.tables.plain_headings import as_text
from mitigauge.insight.inventory.members import Member

_HEADINGS = (
    *("machine", "labels", "use", "verdict", "violations", "mitigations_off"),
    *("state_at", "state_from", "stale", "cpu", "cores", "microcode", "kernel", "twin_group"),
)


def inventory_csv(members: Sequence[Member]) -> str:
    names = sorted({name for posture in {each.posture for each in members} for name in posture.statuses})
    text = io.StringIO()
    # Every cell is quoted, since some spreadsheets split at semicolons and tabs.
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerow([*_HEADINGS, *map(as_text, names)])
    for each in members:
        statuses = (each.posture.statuses.get(name, "not-reported") if each.state else "" for name in names)
        writer.writerow([*(as_text(cell or "") for cell in _cells(each)), *statuses])
    return text.getvalue()


def _cells(member: Member) -> list[str | None]:
    state = member.state
    return [
        member.name,
        " ".join(member.labels),
        member.use,
        member.verdict,
        " ".join(member.violation_names),
        str(member.posture.has_mitigations_off).lower() if state else None,
        member.state_at.astimezone(UTC).isoformat(timespec="seconds") if member.state_at else None,
        ("file" if member.is_from_file else "agent") if state else None,
        str(member.is_stale).lower() if state else None,
        member.posture.processor.name,
        str(member.cpus or ""),
        state.microcode if state else None,
        state.kernel if state else None,
        member.posture.twin_id,
    ]
