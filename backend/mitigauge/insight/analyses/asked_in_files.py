"""Says what a study in files set out to measure, for the commands that answer without a service."""

from mitigauge.ingest.imports import remarks
from mitigauge.ingest.imports.study import Study
from mitigauge.insight.analyses.stopping import WARNINGS_OF_STOPPING
from mitigauge.insight.answers.gaps import Asked, Failure
from mitigauge.stats.inputs.known_noise import read_known_noise
from mitigauge_core.protocol import Caution


def asked_in(study: Study) -> Asked:
    """Gives the same as the service would read from the run that these files make."""
    intake = study.intake
    failed = [(each.place, each.problem) for each in intake.failures]
    places = [
        *((each.machine, each.setting) for each in study.found),
        *((each.machine, each.setting) for each, _ in failed),
    ]
    places.sort(key=lambda place: (study.settings.index(place[1]), place[0]))
    return Asked(
        settings={place: intake.factors[place[1]] for place in places},
        stopping=intake.stopping,
        known_noise=read_known_noise(intake.known_noise),
        failures=[Failure(each.machine, each.setting, problem, each.workload) for each, problem in failed],
        warnings=[
            *(each for each in study.warnings if each.code not in remarks.PASSING),
            *WARNINGS_OF_STOPPING[intake.stopping],
        ],
    )


def passing_warnings(study: Study) -> list[Caution]:
    """Lists the warnings that are only about reading the files, and so belong to no answer."""
    return [each for each in study.warnings if each.code in remarks.PASSING]
