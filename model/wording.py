"""Wording that messages and summaries share."""


def counted(count: int, noun: str) -> str:
    """`1 row`, or `1,372 rows`."""
    return f"{count:,} {noun}{'s' * (count != 1)}"
