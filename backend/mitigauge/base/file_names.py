"""Makes file names from names that users chose."""

import re
import unicodedata

_LONGEST_STEM = 60


def safe_stem(name: str) -> str:
    """Reduces a name to ASCII letters, digits and hyphens, which are safe in a header, a shell and any file system.

    The result may be empty.
    """
    letters = "".join(each for each in unicodedata.normalize("NFKD", name) if not unicodedata.combining(each))
    return "-".join(re.findall("[a-z0-9]+", letters.lower()))[:_LONGEST_STEM].rstrip("-")
