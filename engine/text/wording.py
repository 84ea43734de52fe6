"""Wording that messages to users share."""


def counted(number: int, noun: str) -> str:
    """Such as "1 report" or "1,200 reports"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
