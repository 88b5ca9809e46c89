"""Translates a study into records for the writer of runs."""

import uuid
from collections.abc import Iterator
from dataclasses import asdict, replace
from datetime import UTC, date, datetime
from itertools import count

from sqlalchemy.orm import Session

from mitigauge.ingest.imports.evidence import Evidence
from mitigauge.ingest.imports.files import raw_text
from mitigauge.ingest.imports.remarks import PASSING
from mitigauge.ingest.imports.study import OnProgress, Study
from mitigauge.stats.model import Summary
from mitigauge.store.database import now
from mitigauge.store.machines.service import ensure_machines, store_state
from mitigauge.store.models.accounts import User
from mitigauge.store.models.runs import FrozenSetting, Run
from mitigauge.store.runs.records import ExecutionRecord, ResultRecord, RunRecord, TrialRecord
from mitigauge.store.runs.writer import RunWriter
from mitigauge_core.formats.parsed import ParsedResult
from mitigauge_core.protocol import Facts, Measurement

_RAW_BYTES = 2**20
_UNKNOWN_FACTS = Facts(hostname="", system="", architecture="", cpus=0, memory_bytes=0)


def store_study(db: Session, study: Study, user: User, progress: OnProgress | None = None) -> Run:
    failures = [each.place for each in study.intake.failures]
    record = RunRecord(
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
        created_at=now(),
        finished_at=now(),
    )
    return _Translation(db, RunWriter.for_new_run(db, record, user), study).store(progress)


class _Translation:
    """Adds each setting, trial, snapshot and execution when the first result needs it."""

    def __init__(self, db: Session, writer: RunWriter, study: Study) -> None:
        self._db, self._writer, self._study = db, writer, study
        self._machines = ensure_machines(db, writer.run.machines)
        self._observed: dict[tuple[str, str], tuple[uuid.UUID | None, int | None]] = {}
        self._trials: dict[tuple[str, str, int | None], dict[tuple[str, date | None], uuid.UUID]] = {}
        self._positions = count()
        self._executions: dict[tuple[uuid.UUID, str, tuple[int, ...], str | None], int] = {}

    def store(self, progress: OnProgress | None) -> Run:
        self._writer.stream_results(self._results(progress))
        for failure in self._study.intake.failures:
            place = failure.place
            beside = self._trials.get((place.machine, place.setting, place.round), {})
            trial_id = next(iter(beside.values()), None) or self._trial(place, Evidence())
            self._execution(trial_id, place, (failure.file,), failure.problem)
        self._writer.run.rounds = len({number for _, _, number in self._trials} - {None}) or None
        return self._writer.finish_import()

    def _results(self, progress: OnProgress | None) -> Iterator[ResultRecord]:
        for done, placed in enumerate(self._study.placed()):
            if progress:
                progress(done, len(self._study))
            result = placed.result
            assert result.better is not None
            trial_id = self._trial(result, placed.evidence)
            formats = (self._study.intake.files[number].format for number in placed.files)
            has_output = not all(each and each.is_table for each in formats)
            yield ResultRecord(
                trial_id,
                self._setting(result),
                result.workload,
                Measurement(result.metric, result.unit, result.better, result.samples, result.params, result.primary),
                self._date(result),
                Summary(**asdict(result.summary)) if result.summary else None,
                self._execution(trial_id, result, placed.files) if has_output else None,
                result.last_digit,
            )

    def _setting(self, result: ParsedResult) -> FrozenSetting:
        factors = self._study.intake.factors[result.setting]
        return self._writer.freeze_setting(self._machines[result.machine], result.setting, factors)

    def _trial(self, result: ParsedResult, evidence: Evidence) -> uuid.UUID:
        """Returns the id of the result's trial. Results of one round that differ in state or day get a trial each."""
        of_round = self._trials.setdefault((result.machine, result.setting, result.round), {})
        key = (evidence.key, result.day)
        if key not in of_round:
            trial = TrialRecord(setting=self._setting(result), round=result.round, position=next(self._positions))
            trial.state_id, trial.snapshot_id = self._state_and_snapshot(result, evidence)
            self._writer.add_trials([trial])
            of_round[key] = trial.id
        return of_round[key]

    def _state_and_snapshot(self, result: ParsedResult, evidence: Evidence) -> tuple[uuid.UUID | None, int | None]:
        key = (result.machine, evidence.key)
        if key not in self._observed and (evidence.facts or evidence.state):
            state_id = store_state(self._db, evidence.state) if evidence.state else None
            facts = replace(_UNKNOWN_FACTS, **evidence.facts)
            snapshot_id = self._writer.add_snapshot(self._machines[result.machine], self._date(result), facts, state_id)
            self._observed[key] = (state_id, snapshot_id)
        return self._observed.get(key, (None, None))

    def _execution(
        self, trial_id: uuid.UUID, result: ParsedResult, file_numbers: tuple[int, ...], problem: str | None = None
    ) -> int:
        key = (trial_id, f"{result.workload} {result.tool_version}", file_numbers, problem)
        if key not in self._executions:
            files = [self._study.intake.files[number] for number in file_numbers]
            output = "\n".join(
                f"==> {file.source.shown} <==\n{raw_text(file.source.location, max(_RAW_BYTES // len(files), 4096))}"
                for file in files
                if file.source.location
            )
            execution = ExecutionRecord(
                trial_id=trial_id,
                position=len(self._executions),
                workload=result.workload,
                params={name: value for name, value in result.params.items() if name not in files[0].varying},
                status="failed" if problem else "finished",
                problem=problem,
                tool_version=result.tool_version,
                output=output.replace("\0", ""),
            )
            self._executions[key] = self._writer.add_execution(execution)
        return self._executions[key]

    def _date(self, result: ParsedResult) -> datetime:
        return result.date.replace(tzinfo=result.date.tzinfo or UTC) if result.date else self._writer.run.created_at
