"""Fields such as [[patient]], which are filled from the job's details and follow them when they change."""

import re
from collections.abc import Iterator, Mapping

import numpy as np

from engine.document.anchors import Fragment, Origin, origins, runs
from engine.document.document import Document
from engine.document.history import Edit
from engine.document.serialization import loads
from engine.document.unresolved_items import FIELD
from engine.errors import EarmarkError

_IDENTIFIERS = {"patient": Origin.PATIENT, "record number": Origin.RECORD_NUMBER}
_OF_THE_JOB = "date of service", "doctor", "work type"
_OF_THE_CHART = "date of birth", "sex", "visit number", "facility", "referring doctor", "copies"
_FOLLOWED = _IDENTIFIERS | dict.fromkeys(_OF_THE_JOB + _OF_THE_CHART, Origin.JOB_DETAIL)

Details = Mapping[str, str]
_Place = tuple[int, int, str]  # Where a field or its value stands, and the field's name.


def filled_template(template: str, values: Details, near: int, origin: Origin = Origin.TEMPLATE) -> Fragment:
    """A field takes its value if it has one; the others wait. `origin` is that of the text around them."""
    filled, done = Fragment.of(""), 0
    for field in FIELD.finditer(template):
        filled += Fragment.of(template[done : field.start()], origin, near)
        filled += _value(_name(field), values, near, field[0])
        done = field.end()
    return filled + Fragment.of(template[done:], origin, near)


def follow_details(document: Document, values: Details) -> bool:
    """Whether the text had to change. That is no undo step, as undoing it would name the wrong patient."""
    kinds = origins(document.content.anchors)
    if not np.any((kinds >= Origin.TEMPLATE) & (kinds != Origin.BLANK)):
        document.state.details = {}
        return False
    places = sorted(_outdated(document, values), reverse=True)
    document.state.details = {name: values.get(name, "") for name in _FOLLOWED}
    changed, limit = False, len(document.text)
    for start, end, name in places:
        new = _value(name, values, document.passage_near(start, end), f"[[{name}]]")
        if end <= limit and new.text != document.text[start:end]:
            edit = Edit(start, document.content[start:end], document.content.fitted(start, end, new))
            document.change(edit)
            document.history.done.pop()
            document.history.step_around(edit)
            changed, limit = True, start
    return changed


def outdated_identifier(stored: bytes | None, values: Details) -> str | None:
    """A filled-in detail of the patient that a saved document still has, though its job no longer does."""
    try:
        document = loads(stored or b"")
    except EarmarkError:  # Imported or damaged. Its report is stored apart, and is still good.
        return None
    personal = {*_IDENTIFIERS, "date of birth", "visit number"} & values.keys()
    places = (
        document.text[start:end] for start, end, name in _outdated(document, values) if name in personal
    )
    return next((text for text in places if not FIELD.fullmatch(text) and text not in values.values()), None)


def _name(field: re.Match[str]) -> str:
    return field[0][2:-2].strip().lower()


def _whole(value: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w){re.escape(value)}(?!\w)")


def _value(name: str, values: Details, near: int, unfilled: str) -> Fragment:
    if value := values.get(name):
        return Fragment.of(value, _FOLLOWED.get(name, Origin.TEMPLATE), near)
    return Fragment.of(unfilled, Origin.TEMPLATE, near)


def _outdated(document: Document, values: Details) -> Iterator[_Place]:
    text, earlier = document.text, document.state.details
    kinds = origins(document.content.anchors)
    changed = {name for name in _FOLLOWED if earlier.get(name) != values.get(name, "")}
    for field in FIELD.finditer(text):
        if _name(field) in changed and values.get(_name(field)):
            yield *field.span(), _name(field)
    places: list[_Place] = []
    for start, end, name in _filled(document, values):
        # A person may have shortened a value. A restored version or pasted text may bring an old one back.
        if name in changed or text[start:end] not in values.get(name, ""):
            if places and places[-1][2] == name and np.all(kinds[places[-1][1] : start] == Origin.TYPED):
                first, last, _ = places[-1]
                if last - first + end - start <= len(earlier.get(name, "")):  # One value, typed into.
                    start = places.pop()[0]
            places.append((start, end, name))
    yield from places
    # The first release did not record which of a template's words were filled in.
    for name in changed & _IDENTIFIERS.keys():
        for found in _whole(earlier[name]).finditer(text) if earlier.get(name) else ():
            if np.all(kinds[found.start() : found.end()] == Origin.TEMPLATE):
                yield *found.span(), name


def _filled(document: Document, values: Details) -> Iterator[_Place]:
    """The other details share an origin, and are told apart by what they were filled with.

    Where two had one value and no longer do, it becomes an open field that names both.
    """
    starts, ends, kinds = runs(origins(document.content.anchors))
    for at in np.flatnonzero(kinds >= Origin.PATIENT):
        start, end = int(starts[at]), int(ends[at])
        names = [name for name, origin in _FOLLOWED.items() if origin == kinds[at]]
        if len(names) > 1:
            names = [name for name in names if document.text[start:end] == document.state.details.get(name)]
        if names:
            alike = len({values.get(name) for name in names}) == 1
            yield start, end, names[0] if alike else " or ".join(names)
