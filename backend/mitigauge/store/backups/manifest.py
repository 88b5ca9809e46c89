"""Describes a backup, which is a ZIP file of this manifest and of each table as the text of PostgreSQL's COPY."""

from datetime import datetime

from pydantic import BaseModel

MANIFEST = "mitigauge-backup.json"
FORMAT = 1


class Table(BaseModel):
    name: str
    columns: list[str]
    rows: int = 0
    # The last value drawn for each column that numbers itself, so that no id is ever given twice.
    counters: dict[str, int] = {}

    @property
    def member(self) -> str:
        return f"tables/{self.name}.copy"


class Edition(BaseModel):
    """The fields that every later format keeps, so that any release can tell that a backup is too new for it."""

    format: int
    release: str
    revision: str


class BackupManifest(Edition):
    made_at: datetime
    tables: list[Table]
    # Alert destinations that an earlier release stored, and that no process has encrypted yet.
    readable_destinations: int = 0

    def rows_of(self, name: str) -> int:
        return sum(table.rows for table in self.tables if table.name == name)
