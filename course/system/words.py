"""Wording that the messages of many packages share."""


def amount(count: int, noun: str) -> str:
    """Such as "1 byte" or "1,024 bytes"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
