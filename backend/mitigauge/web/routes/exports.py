"""Routes that give a run as a file or as text."""

import tempfile
import uuid
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from typing import IO, Annotated

from fastapi import APIRouter, Depends, Query
from fastapi.responses import PlainTextResponse, StreamingResponse

from mitigauge.present.exports.formats import FORMATS, format_named
from mitigauge.present.exports.ministat import ministat_of_run
from mitigauge.present.exports.service import export_run
from mitigauge.store.runs.lifecycle import get_run
from mitigauge.web.dependencies import Db, may_read
from mitigauge.web.parameters import SkipFirst

router = APIRouter(tags=["exports"], dependencies=[Depends(may_read)])
_CHUNK_BYTES = 2**18
# This is not a Literal, so that a wrong format is refused in our own words.
WantedFormat = Annotated[str, Query(alias="format", json_schema_extra={"enum": list(FORMATS)})]


@router.get(
    "/runs/{run_id}/export",
    response_class=StreamingResponse,
    responses={200: {"content": {each.media_type: {} for each in FORMATS.values()}}},
)
def download_run(run_id: uuid.UUID, format_name: WantedFormat) -> StreamingResponse:
    """Returns a run as a file.

    `csv` holds the samples that count. `json` holds every result and the comparisons. `html` is a report. `archive`
    holds all of a run that has ended.
    """
    wanted = format_named(format_name)
    # The file is written in full first. A fault then gets its status, and a slow reader holds no transaction open.
    with ExitStack() as on_failure:
        file = on_failure.enter_context(tempfile.TemporaryFile(prefix="mitigauge-export-"))
        name = export_run(run_id, wanted, file)
        on_failure.pop_all()
    headers = {
        "Content-Disposition": f'attachment; filename="{name}"',
        "Content-Length": str(file.tell()),
    }
    return StreamingResponse(_chunks(file), headers=headers, media_type=wanted.media_type)


@router.get("/runs/{run_id}/ministat", response_class=PlainTextResponse)
def read_ministat(run_id: uuid.UUID, db: Db, baseline: str | None = None, skip_first: SkipFirst = None) -> str:
    """Returns ministat's dot plot and table for each case. The text is empty if nothing can be compared."""
    return ministat_of_run(db, get_run(db, run_id), baseline, skip_first)


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        yield from iter(partial(file.read, _CHUNK_BYTES), b"")
