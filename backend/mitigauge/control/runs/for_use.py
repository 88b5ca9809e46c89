"""Chooses the settings of a run that asks what a machine's use allows."""

from dataclasses import dataclass

from mitigauge.base.errors import UserError
from mitigauge.control.coverage.forecast import covering_settings
from mitigauge.control.coverage.vectors import USES, Use
from mitigauge.control.settings.names import AS_IS, DEFAULT, parts_of
from mitigauge.control.settings.resolution import MachineOffer, resolve_parts
from mitigauge_core.protocol import Setting
from mitigauge_core.settings.arguments import mitigation_arguments, without_synonyms
from mitigauge_core.settings.switches import BOOT, RUNTIME, values_of

_REFERENCE = "It is the reference that advice compares with."


@dataclass(frozen=True)
class UseChoice:
    # Why each setting is measured, by its name. The reference comes first.
    chosen: dict[str, str]
    # Why a setting that would cover the use cannot be measured, by its name.
    forbidden: dict[str, str]


def choose_for_use(offer: MachineOffer, use: Use) -> UseChoice:
    """Chooses what to measure on one machine. It raises UserError if no result could lead to a change there."""
    where = offer.machine.name
    covering = {each.name: each.why for each in covering_settings(where, offer.facts, offer.state, use)}
    settings = {name: resolve_parts(offer, name, parts_of(name), {}) for name in (DEFAULT, *covering)}
    changes = [name for name in covering if not _is_in_force(settings[name], offer)]
    if not changes:
        raise UserError(
            f"On {where}, only its present setting, {next(iter(covering))}, is forecast to cover {USES[use]}. "
            "So there is nothing to choose between."
        )
    forbidden = {name: each.unavailable for name, each in settings.items() if each.unavailable}
    if DEFAULT in forbidden or all(name in forbidden for name in changes):
        refusal = forbidden.get(DEFAULT) or forbidden[changes[0]]
        raise UserError(f"{where} cannot measure {' or '.join(changes)}, which would cover {USES[use]}. {refusal}")
    chosen = {name: why for name, why in covering.items() if name not in forbidden}
    of_default = chosen.pop(DEFAULT, "It is not forecast to cover this use.")
    others = chosen or {AS_IS: "It is what the machine runs now, so it shows what a change to default costs."}
    return UseChoice({DEFAULT: f"{_REFERENCE} {of_default}", **others}, forbidden)


def _is_in_force(setting: Setting, offer: MachineOffer) -> bool:
    own = without_synonyms(mitigation_arguments(offer.state.cmdline or ""))
    # TSX's default is not always what `auto` gives.
    own = {name: value for name, value in own.items() if value != "auto" or name == "tsx"}
    knobs = values_of(setting.switches, RUNTIME) or {}
    return (
        own == without_synonyms(values_of(setting.switches, BOOT) or {}) and knobs.items() <= offer.state.knobs.items()
    )
