"""Tells the class of a workload: as an agent declared it or else, for imported results, by its name."""

import re
from functools import lru_cache

from mitigauge_core import protocol
from mitigauge_core.protocol import Params

OLTP, OLAP, OTHER = "OLTP", "OLAP", "other"
# The first that matches wins.
_PATTERNS = {
    OLTP: r"pgbench|oltp|tpc-?[bce]\b|hammerdb|sqlite",
    OLAP: r"tpc-?(h|ds)\b|olap",
    "web": r"nginx|apache|http|rails|^(wrk|ab)$",
    "cache": r"redis|valkey|memcache|mcperf",
    "build": r"^(timed-)?(build|compil(e\b|ation))|kernel-(build|compil)",
    "file I/O": r"^fio|fileio|file-tree|compilebench|dbench|fs-mark|postmark",
    "OS": r"syscall|ioctl|(hack|le|os|sch)bench|os-primitives|ctx.clock|loopback|stress-ng.(fork|msg|sem|sock|switch)",
    "CPU": r"indirect-call|sysbench.(cpu|memory)|gimp|openssl|c-ray|^(xz|bzip2|stream)$|stress-ng.(matrix|vecmath)",
}
# Besides those of the class OS, these time one operation, and not the work of an application.
_MICROBENCHMARKS = re.compile(
    r"micro.?bench|indirect-call|working-set|^sysbench(.(cpu|memory|mutex|threads|fileio)|$)|^fio|file-tree|^stream$|stress-ng"
    r"|vdso|fastcall|^cycles-|getp?pid|lmbench|unixbench|will-it-scale|perf.bench"
)
CLASSES = list(protocol.CLASSES.values())


def class_of(workload: str, params: Params, declared: str | None = None) -> str:
    if declared:
        return protocol.CLASSES[declared]
    named = _by_name(workload)
    return OLAP if named == OTHER and "query" in params else named


def is_microbenchmark(workload: str, declared: str | None = None) -> bool:
    return class_of(workload, {}, declared) == "OS" or _MICROBENCHMARKS.search(workload.lower()) is not None


@lru_cache(maxsize=4096)
def _by_name(workload: str) -> str:
    return next((name for name, pattern in _PATTERNS.items() if re.search(pattern, workload.lower())), OTHER)
