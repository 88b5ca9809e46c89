"""Finds typed words in a text, whatever their case and accents, in Python and in SQL.

The SQL needs no extension and no locale. The embedded database has the C locale, in which ILIKE knows only ASCII.
"""

import re
import unicodedata

from sqlalchemy import ColumnElement, SQLColumnExpression, func, literal_column

_ACCENTS = "[\u0300-\u036f]"
# Unicode does not split these letters into a plainer one and a mark.
_PLAINER = {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "ς": "σ"}  # noqa: RUF001


def folded(text: str) -> str:
    """Returns the text in lower case and without accents."""
    bare = re.sub(_ACCENTS, "", unicodedata.normalize("NFKD", text))
    return bare.casefold().translate(str.maketrans(_PLAINER))


def words_of(typed: str | None) -> list[str]:
    return folded(typed or "").split()


def holds(text: SQLColumnExpression[str], word: str) -> ColumnElement[bool]:
    """Says in SQL whether the text holds `word`, which is one of `words_of`."""
    bare = func.regexp_replace(func.normalize(text, literal_column("NFKD")), _ACCENTS, "", "g")
    # Only the word's own letters can match, so only they are folded.
    plainer = {each: each for each in word} | _PLAINER
    plainer = {each.upper(): plain for each, plain in plainer.items() if len(each.upper()) == 1} | plainer
    return (
        func.strpos(func.translate(func.replace(bare, "ß", "ss"), "".join(plainer), "".join(plainer.values())), word)
        > 0
    )
