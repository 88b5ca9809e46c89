"""Translates a study into records for the writer of runs."""

import uuid
from collections.abc import Collection, Hashable, Iterator
from dataclasses import asdict, replace
from datetime import date, datetime
from functools import lru_cache
from itertools import count

from sqlalchemy.orm import Session

from mitigauge.ingest.imports.evidence import UNKNOWN_FACTS, Evidence
from mitigauge.ingest.imports.files import raw_text
from mitigauge.ingest.imports.pieces import Figures
from mitigauge.ingest.imports.pool import with_zone
from mitigauge.ingest.imports.remarks import PASSING
from mitigauge.ingest.imports.study import OnProgress, Study
from mitigauge.stats.model import Summary
from mitigauge.store.database import Json, now
from mitigauge.store.machines.service import ensure_machines, store_state
from mitigauge.store.models.accounts import User
from mitigauge.store.models.runs import FrozenSetting, Run
from mitigauge.store.runs.records import ExecutionRecord, ResultRecord, RunRecord, TrialRecord, series_row
from mitigauge.store.runs.writer import RunWriter
from mitigauge_core.formats.parsed import ParsedResult, day_of
from mitigauge_core.protocol import Measurement

_RAW_BYTES = 2**20
_SERIES_REMEMBERED = 2**14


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
        known_noise=study.intake.known_noise,
        credit=study.mapping.manifest.credit,
        import_digest=study.digest,
        cautions=[asdict(each) for each in study.warnings if each.code not in PASSING],
        created_at=now(),
        finished_at=now(),
    )
    return _Translation(db, RunWriter.for_new_run(db, record, user), study).store(progress)


class _Translation:
    """Adds each setting, trial, snapshot and execution when the first result needs it.

    The results come round by round and day by day, so only the trials of the present round and day are remembered.
    """

    def __init__(self, db: Session, writer: RunWriter, study: Study) -> None:
        self._db, self._writer, self._study = db, writer, study
        self._machines = ensure_machines(db, writer.run.machines)
        self._observed: dict[tuple[str, str], tuple[uuid.UUID | None, int | None]] = {}
        self._visit: tuple[int | None, date | None] = (None, None)
        self._trials: dict[tuple[str, str, str], uuid.UUID] = {}
        self._executions: dict[Hashable, int] = {}
        self._trial_positions, self._execution_positions = count(), count()
        # Ids in a row are quicker to make and to index than random ones.
        self._first_trial_id = uuid.uuid4().int >> 32 << 32
        self._rounds = 0
        # The first trial of each machine, setting and round in which a run failed.
        self._beside_failures: dict[tuple[str, str, int | None], uuid.UUID | None] = dict.fromkeys(
            (each.place.machine, each.place.setting, each.place.round) for each in study.intake.failures
        )
        self._series_row = lru_cache(_SERIES_REMEMBERED)(self._make_series_row)

    def store(self, progress: OnProgress | None) -> Run:
        failed_rounds = {number for _, _, number in self._beside_failures} - {None}
        self._writer.stream_results(self._results(progress, failed_rounds))
        for failure in self._study.intake.failures:
            place = failure.place
            key = (place.machine, place.setting, place.round)
            trial_id = self._beside_failures[key] or self._add_trial(place, place.round, None, Evidence())
            self._execution(trial_id, place, place.tool_version, (failure.file,), failure.problem)
        self._writer.run.rounds = self._rounds + len(failed_rounds) or None
        return self._writer.finish_import()

    def _results(self, progress: OnProgress | None, counted_rounds: Collection[int | None]) -> Iterator[ResultRecord]:
        total = len(self._study)
        logs = {
            number for number, file in enumerate(self._study.intake.files) if file.format and not file.format.is_table
        }
        for done, (series, figures, background) in enumerate(self._study.contents):
            if progress:
                progress(done, total)
            if (visit := (figures.round, day_of(figures.date))) != self._visit:
                self._rounds += figures.round != self._visit[0] and figures.round not in counted_rounds
                self._visit, self._trials, self._executions = visit, {}, {}
            trial_id, execution_id = self._trial(series, figures, background.evidence), None
            if not logs.isdisjoint(background.files):
                execution_id = self._execution(trial_id, series, background.tool_version, background.files)
            yield ResultRecord(
                trial_id,
                self._setting(series),
                series.workload,
                _measurement(series, figures.samples, background.primary),
                self._date(figures.date),
                Summary(**vars(figures.summary)) if figures.summary else None,
                execution_id,
                figures.last_digit,
                self._series_row(figures.series),
            )

    def _setting(self, series: ParsedResult) -> FrozenSetting:
        factors = self._study.intake.factors[series.setting]
        return self._writer.freeze_setting(self._machines[series.machine], series.setting, factors)

    def _make_series_row(self, number: int) -> Json:
        series = self._study.contents.series[number]
        return series_row(self._setting(series), series.workload, _measurement(series, []))

    def _trial(self, series: ParsedResult, figures: Figures, evidence: Evidence) -> uuid.UUID:
        """Returns the id of the result's trial. Results of one round that differ in state or day get a trial each."""
        key = (series.machine, series.setting, evidence.key)
        if key not in self._trials:
            self._trials[key] = self._add_trial(series, figures.round, figures.date, evidence)
        return self._trials[key]

    def _add_trial(
        self, series: ParsedResult, round_number: int | None, time: datetime | None, evidence: Evidence
    ) -> uuid.UUID:
        position = next(self._trial_positions)
        trial_id = uuid.UUID(int=self._first_trial_id + position)
        trial = TrialRecord(id=trial_id, setting=self._setting(series), round=round_number, position=position)
        trial.state_id, trial.snapshot_id = self._state_and_snapshot(series.machine, time, evidence)
        self._writer.add_trial_soon(trial)
        if (place := (series.machine, series.setting, round_number)) in self._beside_failures:
            self._beside_failures[place] = self._beside_failures[place] or trial.id
        return trial.id

    def _state_and_snapshot(
        self, machine: str, time: datetime | None, evidence: Evidence
    ) -> tuple[uuid.UUID | None, int | None]:
        key = (machine, evidence.key)
        if key not in self._observed and (evidence.facts or evidence.state):
            state_id = store_state(self._db, evidence.state) if evidence.state else None
            facts = replace(UNKNOWN_FACTS, **evidence.facts)
            snapshot_id = self._writer.add_snapshot(self._machines[machine], self._date(time), facts, state_id)
            self._observed[key] = (state_id, snapshot_id)
        return self._observed.get(key, (None, None))

    def _execution(
        self,
        trial_id: uuid.UUID,
        series: ParsedResult,
        tool_version: str | None,
        file_numbers: tuple[int, ...],
        problem: str | None = None,
    ) -> int:
        key = (trial_id, series.workload, tool_version, file_numbers, problem)
        if key not in self._executions:
            files = [self._study.intake.files[number] for number in file_numbers]
            output = "\n".join(
                f"==> {file.source.shown} <==\n{raw_text(file.source.location, max(_RAW_BYTES // len(files), 4096))}"
                for file in files
                if file.source.location
            )
            execution = ExecutionRecord(
                trial_id=trial_id,
                position=next(self._execution_positions),
                workload=series.workload,
                params={name: value for name, value in series.params.items() if name not in files[0].varying},
                status="failed" if problem else "finished",
                problem=problem,
                tool_version=tool_version,
                output=output.replace("\0", ""),
            )
            self._executions[key] = self._writer.add_execution(execution)
        return self._executions[key]

    def _date(self, time: datetime | None) -> datetime:
        return with_zone(time) if time else self._writer.run.created_at


def _measurement(series: ParsedResult, samples: list[float], primary: bool = True) -> Measurement:
    assert series.better is not None
    return Measurement(series.metric, series.unit, series.better, samples, series.params, primary)
