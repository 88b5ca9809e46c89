"""Matches a path as a greedy regular expression would, but never retries a dead end, which could take years.

Glob libraries capture no names, RE2 cannot make a repeated placeholder agree, and `re` and `regex` both take
exponential time on patterns such as {a:x|xx}{b:x|xx}….
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

# Work is counted in characters looked at. Each attempt adds a fixed amount.
_MOST_WORK = 50_000_000
_ATTEMPT = 200


class TooManyWays(Exception):
    """The search was given up, since it would have taken too long."""

    pass


@dataclass(frozen=True)
class Wildcard:
    # Its first match at a place must be its longest.
    allowed: re.Pattern[str]
    name: str | None = None


class Matcher:
    """Matches paths against literal texts with a wildcard between each two. Wildcards of one name must agree."""

    def __init__(self, texts: Sequence[str], wildcards: Sequence[Wildcard]) -> None:
        self.texts, self.wildcards = texts, wildcards
        names = Counter(each.name for each in wildcards)
        self.repeated = [name for name, count in names.items() if name and count > 1]

    def values_in(self, path: str) -> dict[str, str] | None:
        """Returns each named wildcard's text, or None if the path does not match. Raises TooManyWays."""
        if not path.startswith(self.texts[0]) or not path.endswith(self.texts[-1]):
            return None
        if not all(map(path.__contains__, self.texts)):
            return None
        return _Search(self, path).rest(0, len(self.texts[0]), {})


class _Search:
    def __init__(self, matcher: Matcher, path: str) -> None:
        self._matcher, self._path = matcher, path
        self._tried: set[tuple[object, ...]] = set()
        self._work = 0

    def rest(self, index: int, start: int, values: dict[str, str]) -> dict[str, str] | None:
        """Matches the wildcards from `index` on against the path from `start` on."""
        matcher, path = self._matcher, self._path
        if index == len(matcher.wildcards):
            return values if start == len(path) else None
        place = (index, start, *map(values.get, matcher.repeated))
        if place in self._tried:
            return None
        self._tried.add(place)
        wildcard, text = matcher.wildcards[index], matcher.texts[index + 1]
        earlier = values.get(wildcard.name or "")
        for end in self._ends(wildcard, earlier, start, text):
            more = {**values, wildcard.name: path[start:end]} if wildcard.name else values
            if (found := self.rest(index + 1, end + len(text), more)) is not None:
                return found
        return None

    def _ends(self, wildcard: Wildcard, earlier: str | None, start: int, text: str) -> Iterator[int]:
        """Yields each position where the wildcard may end with `text` after it, the furthest first."""
        path = self._path
        self._spend(len(path) - start)
        if earlier is not None:
            if path.startswith(earlier + text, start):
                yield start + len(earlier)
        elif longest := wildcard.allowed.match(path, start):
            end = longest.end() + 1
            while end > start and (end := path.rfind(text, start, end - 1 + len(text))) >= 0:
                self._spend(end - start)
                if wildcard.allowed.fullmatch(path, start, end):
                    yield end

    def _spend(self, characters: int) -> None:
        self._work += _ATTEMPT + characters
        if self._work > _MOST_WORK:
            raise TooManyWays
