"""Words ranges, and the reasons for which a machine has no estimate."""

from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal

from mitigauge.insight.answers.phrases import percent, rounded
from mitigauge.insight.estimates.machines import Lack
from mitigauge.insight.estimates.observed import MOST_DAYS
from mitigauge.stats.estimates.neighbours import Span

# These suit one machine or many.
LACKS: dict[Lack, str] = {
    "no-state": "No state is known. Install the agent, or import a state file.",
    "no-build": "The state is cut, or lacks the CPU or the kernel, so there are no twins. Import a fuller state file.",
    "no-twin": "No twin has been measured in this state and in another. The inventory says which machine to measure.",
    "no-agent": "A twin was measured, but no agent observes the load. Install one.",
    "no-observation": f"The load has not been observed in this state in the last {MOST_DAYS} days. Observe it.",
    "uncounted": "The observations lack a count that an estimate needs. The machine's page says why.",
    "too-short": "System calls were sampled too seldom to know their rate. Observe for longer, or more often.",
    "idle": "There was almost no load while it was observed. Observe it again at a busy time.",
}


def spell_shares(span: Span) -> str:
    """Spells a range as percentages. Its ends are rounded outwards, to a tenth of a percent at the finest."""
    low, high = int(span.low * 1000 + 1e-9) / 1000, max(span.high, 0.001)
    return f"{percent(low, ROUND_FLOOR)} to {percent(high, ROUND_CEILING)}"


def spell_amounts(span: Span) -> str:
    """Spells a range of cores or of money, with its ends rounded outwards to two digits."""
    ends = rounded(span.low, 2, ROUND_FLOOR), rounded(span.high, 2, ROUND_CEILING)
    return " to ".join(dict.fromkeys(f"{end:,.0f}" if end >= 100 else format(Decimal(f"{end:g}"), "f") for end in ends))
