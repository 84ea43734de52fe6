"""Fields in braces, as in a signature block or a file name pattern."""

import re
from collections.abc import Collection, Mapping

from engine.errors import EarmarkError

PLACEHOLDER = re.compile(r"\{(\w+)\}")


def check_placeholders(template: str, known: Collection[str], what: str) -> None:
    for name in PLACEHOLDER.findall(template):
        if name.lower() not in known:
            choices = ", ".join(f"{{{each}}}" for each in known)
            raise EarmarkError(f"The {what} has no field {{{name}}}. Its fields are {choices}.")


def filled_lines(template: str, values: Mapping[str, str]) -> list[str]:
    """A line whose fields are all empty is left out."""
    lines = []
    for line in template.splitlines():
        names = PLACEHOLDER.findall(line)
        if not names or any(values[name.lower()] for name in names):
            lines.append(PLACEHOLDER.sub(lambda field: values[field[1].lower()], line))
    return lines
