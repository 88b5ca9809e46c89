"""Keeps what was computed from a run until its revision rises."""

import gzip
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter
from sqlalchemy import select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from mitigauge.base.collector import collector_paused
from mitigauge.base.digests import content_id
from mitigauge.stats.model import ANALYSIS_VERSION
from mitigauge.store.models.results import CachedAnalysis
from mitigauge.store.models.runs import Run

Document = TypeVar("Document")
_adapter_of: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)


@dataclass(frozen=True)
class Cached(Generic[Document]):
    """Offers a document both as gzipped JSON and as an object, so that a reply can pass it on as it is kept."""

    gzipped: bytes
    read: Callable[[], Document]


def cached(
    db: Session, run: Run, kind: type[Document], question: Sequence[object], compute: Callable[[], Document]
) -> Cached[Document]:
    """Returns the document that is kept for this question and the run's revision, or computes and keeps it."""
    key = {"run_id": run.id, "question": content_id(*question, ANALYSIS_VERSION)}
    kept = db.scalar(select(CachedAnalysis.document).filter_by(**key, revision=run.revision))
    adapter = _adapter_of(kind)
    if kept:
        return Cached(kept, lambda: adapter.validate_json(gzip.decompress(kept)))
    with collector_paused():
        document = compute()
    gzipped = gzip.compress(adapter.dump_json(document), compresslevel=1, mtime=0)
    # The import may have been undone meanwhile.
    if db.scalar(select(Run.id).filter_by(id=run.id).with_for_update(read=True, key_share=True)):
        adding = insert(CachedAnalysis).values(**key, revision=run.revision, document=gzipped)
        newer = {name: adding.excluded[name] for name in ("revision", "document")}
        db.execute(
            adding.on_conflict_do_update(
                index_elements=list(key), set_=newer, where=CachedAnalysis.revision < run.revision
            )
        )
    return Cached(gzipped, lambda: document)
