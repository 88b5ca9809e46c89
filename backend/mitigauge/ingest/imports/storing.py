"""Writes a study as a run."""

import uuid
from dataclasses import asdict, replace
from datetime import UTC, date, datetime

from sqlalchemy import insert
from sqlalchemy.orm import Session

from mitigauge.ingest.imports.evidence import Evidence
from mitigauge.ingest.imports.files import raw_text
from mitigauge.ingest.imports.remarks import PASSING
from mitigauge.ingest.imports.study import OnProgress, Placed, Study
from mitigauge.stats.model import Summary
from mitigauge.store.database import now
from mitigauge.store.machines.service import ensure_machines, show_newest_snapshots, store_state
from mitigauge.store.models.accounts import User
from mitigauge.store.models.machines import Snapshot
from mitigauge.store.models.results import RawOutput, StoredExecution
from mitigauge.store.models.runs import FrozenSetting, Run, Trial, TrialState
from mitigauge.store.runs.lifecycle import analyse_soon
from mitigauge.store.runs.writer import NewResult, series_row, store_results
from mitigauge_core.formats.parsed import ParsedResult
from mitigauge_core.protocol import Facts, Measurement

_BATCH_RESULTS, _BATCH_SAMPLES = 1000, 100_000
_RAW_BYTES = 2**20
_UNKNOWN_FACTS = Facts(hostname="", system="", architecture="", cpus=0, memory_bytes=0)


def store_study(db: Session, study: Study, user: User, progress: OnProgress | None = None) -> Run:
    failures = [each.place for each in study.intake.failures]
    run = Run(
        id=uuid.uuid4(),
        name=study.name,
        kind="imported",
        state="finished",
        baseline=study.baseline_to_store(),
        machines=list(dict.fromkeys([*(each.machine for each in study.found), *(each.machine for each in failures)])),
        settings=study.settings,
        workloads=list(dict.fromkeys(each.workload for each in study.found)),
        protected=study.protected(),
        stopping=study.intake.stopping,
        credit=study.mapping.manifest.credit,
        import_digest=study.digest,
        cautions=[asdict(each) for each in study.warnings if each.code not in PASSING],
        created_by=user.id,
        created_at=now(),
        finished_at=now(),
    )
    db.add(run)
    db.flush()
    writer = _Writer(db, run, study)
    for done, placed in enumerate(study.placed()):
        if progress:
            progress(done, len(study))
        writer.add(placed)
    writer.finish()
    analyse_soon(db, run)
    return run


class _Writer:
    def __init__(self, db: Session, run: Run, study: Study) -> None:
        self._db, self._run, self._study = db, run, study
        self._machines = ensure_machines(db, run.machines)
        self._settings: dict[tuple[str, str], uuid.UUID] = {}
        self._snapshots: dict[tuple[str, str], int] = {}
        self._trials: dict[tuple[str, str, int | None], dict[tuple[str, date | None], uuid.UUID]] = {}
        self._trial_count = 0
        self._executions: dict[tuple[uuid.UUID, str, tuple[int, ...], str | None], int] = {}
        self._batch: list[NewResult] = []
        self._batch_samples = 0

    def add(self, placed: Placed) -> None:
        result = placed.result
        assert result.better is not None
        trial = self._trial(result, placed.evidence)
        formats = (self._study.intake.files[number].format for number in placed.files)
        has_output = not all(each and each.is_table for each in formats)
        measurement = Measurement(
            result.metric, result.unit, result.better, result.samples, result.params, result.primary
        )
        self._batch.append(
            NewResult(
                trial,
                series_row(self._machines[result.machine], result.setting, result.workload, {}, measurement),
                measurement,
                self._date(result),
                Summary(**asdict(result.summary)) if result.summary else None,
                self._execution(trial, result, placed.files) if has_output else None,
                result.last_digit,
            )
        )
        self._batch_samples += len(result.samples)
        if len(self._batch) >= _BATCH_RESULTS or self._batch_samples >= _BATCH_SAMPLES:
            self._write_batch()

    def finish(self) -> None:
        self._write_batch()
        for failure in self._study.intake.failures:
            place = failure.place
            beside = self._trials.get((place.machine, place.setting, place.round), {})
            trial = next(iter(beside.values()), None) or self._trial(place, Evidence())
            self._execution(trial, place, (failure.file,), failure.problem)
        self._run.rounds = len({number for _, _, number in self._trials} - {None}) or None
        show_newest_snapshots(self._db, self._machines.values())

    def _write_batch(self) -> None:
        store_results(self._db, self._batch)
        self._batch, self._batch_samples = [], 0

    def _trial(self, result: ParsedResult, evidence: Evidence) -> uuid.UUID:
        """A trial has one state and one day, so results of one round that differ in those get a trial each."""
        by_evidence = self._trials.setdefault((result.machine, result.setting, result.round), {})
        key = (evidence.key, result.day)
        if key not in by_evidence:
            state_id = store_state(self._db, evidence.state) if evidence.state else None
            trial_id = by_evidence[key] = uuid.uuid4()
            trial = {
                "id": trial_id,
                "run_id": self._run.id,
                "setting_id": self._setting(result),
                "round": result.round,
                "position": self._trial_count,
                "status": "finished",
                "snapshot_id": self._snapshot(result, evidence, state_id),
            }
            self._trial_count += 1
            self._db.execute(insert(Trial), trial)
            if state_id:
                self._db.execute(insert(TrialState), {"trial_id": trial_id, "role": "measured", "state_id": state_id})
        return by_evidence[key]

    def _setting(self, result: ParsedResult) -> uuid.UUID:
        key = (result.machine, result.setting)
        if key not in self._settings:
            self._settings[key] = uuid.uuid4()
            setting = {
                "id": self._settings[key],
                "run_id": self._run.id,
                "machine_id": self._machines[result.machine],
                "name": result.setting,
                "position": self._run.settings.index(result.setting),
                "factors": self._study.intake.factors[result.setting],
            }
            self._db.execute(insert(FrozenSetting), setting)
        return self._settings[key]

    def _snapshot(self, result: ParsedResult, evidence: Evidence, state_id: uuid.UUID | None) -> int | None:
        key = (result.machine, evidence.key)
        if key not in self._snapshots and (evidence.facts or state_id):
            snapshot = {
                "machine_id": self._machines[result.machine],
                "taken_at": self._date(result),
                "facts": asdict(replace(_UNKNOWN_FACTS, **evidence.facts)),
                "state_id": state_id,
            }
            self._snapshots[key] = self._db.scalars(insert(Snapshot).returning(Snapshot.id), snapshot).one()
        return self._snapshots.get(key)

    def _execution(
        self, trial: uuid.UUID, result: ParsedResult, numbers: tuple[int, ...], problem: str | None = None
    ) -> int:
        key = (trial, f"{result.workload} {result.tool_version}", numbers, problem)
        if key not in self._executions:
            files = [self._study.intake.files[number] for number in numbers]
            execution: dict[str, object] = {
                "trial_id": trial,
                "position": len(self._executions),
                "workload": result.workload,
                "params": {name: value for name, value in result.params.items() if name not in files[0].varying},
                "status": "failed" if problem else "finished",
                "problem": problem,
                "tool_version": result.tool_version,
                **{"resolved": {}, "processes": [], "cautions": []},
            }
            stored = self._db.scalars(insert(StoredExecution).returning(StoredExecution.id), execution).one()
            text = "\n".join(
                f"==> {file.source.shown} <==\n{raw_text(file.source.location, max(_RAW_BYTES // len(files), 4096))}"
                for file in files
                if file.source.location
            )
            self._db.execute(insert(RawOutput), {"execution_id": stored, "text": text.replace("\0", "")})
            self._executions[key] = stored
        return self._executions[key]

    def _date(self, result: ParsedResult) -> datetime:
        return result.date.replace(tzinfo=result.date.tzinfo or UTC) if result.date else self._run.created_at
