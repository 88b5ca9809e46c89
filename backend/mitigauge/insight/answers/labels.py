"""Names each caveat in a few words, for a label that opens to its explanation."""

# Any other code reads well as it is.
_LABELS = {
    "unmeasured_factor": "a factor is missing",
    "unmeasured_machine": "a machine is missing",
    "unmeasured_setting": "a setting is missing",
    "gap_elsewhere": "gaps in other workloads",
    "no_replicates": "no interval",
    "many_machines": "may be chance",
    "direction_unknown": "protected side unknown",
    "noisy_control": "differs from itself",
    "runs_as_rounds": "may be one boot",
    "host_unknown": "host not observed",
    "staged": "stopped by the data",
    "extended": "rounds added",
    "time_budget": "out of time",
    "governor": "varying clock speed",
    "steal_time": "CPU time stolen",
    "shared_cold_sample": "warm work only",
    "user_code": "a part is left out",
    "entries_only": "only at the kernel's door",
    "process_only": "not the whole cost",
}


def label_of(code: str) -> str:
    return _LABELS.get(code) or code.replace("_", " ")
