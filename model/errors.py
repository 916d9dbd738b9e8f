"""The one error that users are meant to see."""


class FixtronError(ValueError):
    """Bad input or a missing tool. The message names the cause and the remedy."""
