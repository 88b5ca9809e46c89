"""What every parser shares."""


class FormatError(ValueError):
    """The text is not what the parser reads. The message names the cause."""
