"""Lists the formats that a run is exported in, and names their files."""

import uuid
from dataclasses import dataclass
from typing import Literal

from mitigauge.base.errors import UserError
from mitigauge.base.file_names import safe_stem
from mitigauge_core.errors import unknown_name

FormatName = Literal["csv", "json", "html", "archive"]


@dataclass(frozen=True)
class ExportFormat:
    name: FormatName
    suffix: str
    media_type: str

    def file_name(self, run_name: str, run_id: uuid.UUID) -> str:
        return f"{safe_stem(run_name) or 'run'}-{run_id.hex[:8]}{self.suffix}"


FORMATS: dict[str, ExportFormat] = {
    each.name: each
    for each in (
        ExportFormat("csv", ".csv", "text/csv"),
        ExportFormat("json", ".json", "application/json"),
        ExportFormat("html", ".html", "text/html"),
        ExportFormat("archive", ".zip", "application/zip"),
    )
}


def format_named(name: str) -> ExportFormat:
    if name.lower() not in FORMATS:
        raise UserError(unknown_name("format", name, FORMATS))
    return FORMATS[name.lower()]
