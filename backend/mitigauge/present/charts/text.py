"""Makes the labels of figures.

Plotly reads tags, entities, %{templates} and $TeX$ in a label, so users' text must pass through `escape`.
"""

import textwrap
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from mitigauge.base.reader_time import local_date
from mitigauge.base.spelling import spell_params
from mitigauge.insight.answers.marks import Mark, labels_of, spell_interval, spell_mark

_HOVER_CHARACTERS = 48
# A name such as no-pti is broken at its hyphen only in lines narrower than this.
_NARROW = 25
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "%": "&#37;", "$": "&#36;"})


def escape(text: str) -> str:
    return text.translate(_ENTITIES)


def wrap(lines: Iterable[str], width: int, most_lines: int | None = None) -> str:
    """Joins plain lines into one Plotly label. Each is wrapped before it is escaped, so that no entity is cut."""
    return "<br>".join(filter(None, (_wrap_line(line, width, most_lines) for line in lines)))


# A heat map's hundreds of labels share most of their lines.
@lru_cache(maxsize=4096)
def _wrap_line(line: str, width: int, most_lines: int | None) -> str:
    pieces = textwrap.wrap(line, width, max_lines=most_lines, placeholder="…", break_on_hyphens=width < _NARROW)
    return "<br>".join(map(escape, pieces))


def names_above(labels: Sequence[str], clearance: float) -> list[dict[str, Any]]:
    """Returns annotations that put each label this many pixels above its row's middle, at the left."""
    place = {"xref": "paper", "x": 0, "xanchor": "left", "yanchor": "bottom", "yshift": clearance + 1, "borderpad": 0}
    return [{**place, "y": row, "text": text, "align": "left", "showarrow": False} for row, text in enumerate(labels)]


def hover_text(mark: Mark) -> str:
    interval = "no interval" if mark.low is None else f"95% interval {spell_interval(mark)}"
    lines = [
        f"{mark.contrast} on {mark.machine}" if mark.machine else mark.contrast,
        ", ".join(filter(None, [f"{mark.workload} {mark.metric}".strip(), *spell_params(mark.params)])),
        f"{'performance ' if mark.against else ''}{spell_mark(mark)}, {interval}",
        "changed nothing, so this ratio is noise" if mark.outcome == "changed nothing" else mark.finding,
        ", ".join(labels_of(mark)),
        local_date(mark.measured_at) if mark.measured_at else "",
    ]
    return wrap(lines, _HOVER_CHARACTERS)
