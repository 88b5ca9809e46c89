"""Holds a study's results on disk while they are read, so that memory does not grow with the study."""

import json
import math
import pickle
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

from mitigauge.base.errors import UserError
from mitigauge.ingest.imports import limits
from mitigauge_core.formats.parsed import ParsedResult, ParsedSummary

_TABLES = """
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
CREATE TABLE places (id INTEGER PRIMARY KEY, key TEXT UNIQUE, machine, setting, workload, like_with_like);
CREATE INDEX likeness ON places (like_with_like, setting);
CREATE TABLE pieces (place INTEGER, sample INTEGER, file INTEGER, line INTEGER, result BLOB);
CREATE INDEX in_order ON pieces (place, sample);
"""
_ALONE = """
SELECT machine, workload, setting, count(*) FROM places own
WHERE NOT EXISTS (SELECT 1 FROM places WHERE like_with_like = own.like_with_like AND setting != own.setting)
GROUP BY 1, 2, 3 ORDER BY min(id)
"""


@dataclass(frozen=True)
class Piece:
    """What one file holds of one result."""

    file: int
    result: ParsedResult


class Collision(Exception):
    """Another file already holds this result."""

    def __init__(self, file: int, line: int, result: ParsedResult) -> None:
        self.file, self.line, self.result = file, line, result


class Pool:
    def __init__(self, scratch: Path) -> None:
        self._db = sqlite3.connect(scratch / "pool.sqlite")
        self._db.executescript(_TABLES)
        self.size = 0

    def add(self, file: int, sample: int | None, result: ParsedResult) -> None:
        place = self._place(result)
        taken = "SELECT file, line FROM pieces WHERE place = ? AND sample IS ? LIMIT 1"
        owner = self._db.execute(taken, (place, sample)).fetchone()
        if owner and owner[0] != file:
            raise Collision(owner[0], owner[1], result)
        piece = (place, sample, file, result.line, pickle.dumps(result))
        self._db.execute("INSERT INTO pieces VALUES (?, ?, ?, ?, ?)", piece)

    def remove(self, file: int) -> None:
        """Removes a file's pieces. Each of its results must have pieces from other files too."""
        self._db.execute("DELETE FROM pieces WHERE file = ?", (file,))

    def groups(self) -> Iterator[list[Piece]]:
        """Yields the pieces of each result, in the order of their sample numbers."""
        rows = self._db.execute("SELECT place, file, result FROM pieces ORDER BY place, sample, rowid")
        for _, group in groupby(rows, key=lambda row: row[0]):
            pieces, count = [], 0
            for _, file, pickled in group:
                result = pickle.loads(pickled)
                pieces.append(Piece(file, result))
                count += len(result.samples)
                if count > limits.MAX_SAMPLES:
                    raise UserError(f"{describe(result)} has more than {limits.MAX_SAMPLES:,} samples.")
            yield pieces

    def without_counterpart(self) -> list[tuple[str, str, str, int]]:
        """Counts the results that no other setting has, by machine, workload and setting."""
        return self._db.execute(_ALONE).fetchall()

    def close(self) -> None:
        self._db.close()

    def _place(self, result: ParsedResult) -> int:
        case = json.dumps([result.machine, result.workload, result.params, result.metric])
        key = json.dumps([case, result.setting, result.round, result.unit, result.better, str(result.day)])
        found = self._db.execute("SELECT id FROM places WHERE key = ?", (key,)).fetchone()
        if found:
            return int(found[0])
        self.size += 1
        if self.size > limits.MAX_RESULTS:
            raise UserError(f"There are more than {limits.MAX_RESULTS:,} results. Import them in parts.")
        row = (self.size, key, result.machine, result.setting, result.workload, case)
        self._db.execute("INSERT INTO places VALUES (?, ?, ?, ?, ?, ?)", row)
        return self.size


def joined(pieces: Sequence[Piece]) -> ParsedResult:
    results = [piece.result for piece in pieces]
    if len(results) == 1:
        return results[0]
    samples = [sample for each in results for sample in each.samples]
    summaries = [each.summary for each in results if each.summary]
    return replace(
        results[0],
        samples=[] if summaries else samples,
        summary=_combined([*summaries, *(ParsedSummary(1, each, 0) for each in samples)]) if summaries else None,
        last_digit=min((each.last_digit for each in results if each.last_digit), default=None),
        tool_version=", ".join(dict.fromkeys(each.tool_version for each in results if each.tool_version)) or None,
    )


def describe(result: ParsedResult) -> str:
    case = " ".join([result.workload, *(f"{name}={value}" for name, value in result.params.items()), result.metric])
    number = "" if result.round is None else f", round {result.round}"
    return f"{case} under {result.setting} on {result.machine}{number}"


def _combined(summaries: Sequence[ParsedSummary]) -> ParsedSummary:
    """Computes the summary that all the summaries' samples together would have given."""
    n = sum(each.n for each in summaries)
    mean = sum(each.n / n * each.mean for each in summaries)
    within = (math.sqrt(each.n - 1) * each.stddev for each in summaries)
    between = (math.sqrt(each.n) * (each.mean - mean) for each in summaries)
    return ParsedSummary(n, mean, math.hypot(*within, *between) / math.sqrt(n - 1))
