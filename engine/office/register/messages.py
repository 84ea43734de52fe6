"""What ADT and SIU messages state of patients and visits."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta, timezone
from typing import Any

from engine.hl7.messages import BadMessage, Message, Segment, read_time
from engine.text.word_sets import word_set
from engine.workspace.register import Statement, stamp_of
from engine.workspace.searching import tidy

_MERGES = word_set("A18 A30 A34 A36 A39 A40 A46 A47")
_VISIT_MOVES = word_set("A42 A44 A45 A50")
_BEGINS = word_set("A01 A04 A05 A14")
_CANCELS = word_set("A11 A23 A27 A38 S15 S16 S17 S26")
_WITHOUT_VISIT = _MERGES | word_set("A24 A28 A31 A37")
_WITHOUT_NEWS = word_set("A19 A20 A29 S23 S24")  # Queries, beds, deletions, blocked slots.
_RECORD_TYPES = [word_set("MR MRN"), word_set("PI PT"), {""}]  # Of HL7's table 0203, the best first.
_CANCELLED = re.compile(r"cancel|delet|no.?show|^dc$|discont", re.IGNORECASE)
_SEXES = {"F": "F", "M": "M", "O": "O", "A": "O", "X": "O"}


def statements(message: Message, authority: str = "") -> list[Statement]:
    """One for each patient in it. `authority` says whose record numbers the office uses."""
    if message.kind not in ("ADT", "SIU"):
        raise BadMessage("Only ADT and SIU messages are taken.")
    event = message.event or message.get("EVN", 1)
    if event in _WITHOUT_NEWS:
        return []
    if not message.all("PID") and message.kind == "ADT":
        raise BadMessage("The message has no PID segment.")
    sent = _moment(message.get("EVN", 2)) or _moment(message.get("MSH", 7)) or datetime.now()
    return [each for group in _groups(message) for each in _stated(message, event, sent, group, authority)]


def _groups(message: Message) -> list[list[Segment]]:
    """Each PID, with the segments that follow it."""
    groups: list[list[Segment]] = [[]]
    for segment in message.segments:
        if segment.name == "PID":
            groups.append([])
        groups[-1].append(segment)
    return groups[1:]


def _stated(
    message: Message, event: str, sent: datetime, group: list[Segment], authority: str
) -> Iterator[Statement]:
    pid, named = group[0], {segment.name: segment for segment in reversed(group)}
    number, stamp = _record_number(pid, (3, 2), authority), stamp_of(sent, message.control_id)
    visit = {} if event in _WITHOUT_VISIT else _visit(message, event, sent, named.get("PV1"))
    merged = replaced = None
    if event in _MERGES | _VISIT_MOVES:
        if not (mrg := named.get("MRG")):
            raise BadMessage("The message has no MRG segment.")
        prior = _record_number(mrg, (1, 4), authority)
        if event in _MERGES and not prior:
            raise BadMessage("The merge names no prior record number (MRG-1).")
        if event in _MERGES:
            merged = prior, f"{mrg.get(7)} {mrg.get(7, 2)}".strip()
        elif was := mrg.get(5) or visit.get("number"):
            replaced = prior or number, was
    yield Statement(stamp, number, _person(pid), visit, True, merged, replaced)


def _record_number(segment: Segment, fields: tuple[int, int], authority: str) -> str:
    """Never a social security number, a licence or an account."""
    for field in fields:
        given = [
            [segment.get(field, part, repetition=at).strip() for part in (1, 4, 5)]
            for at in segment.repetitions(field)
        ]
        if authority:
            ours = [each for each in given if each[1].casefold() == authority.casefold()]
            given = ours or [each for each in given if not each[1]]
        for types in _RECORD_TYPES:
            found = [(number, issuer) for number, issuer, kind in given if number and kind.upper() in types]
            if len({issuer for _, issuer in found}) > 1 and len({number for number, _ in found}) > 1:
                raise BadMessage(
                    "The patient has record numbers of several authorities. Set which one Earmark is to use."
                )
            if found:
                return found[0][0]
    return ""


def _person(pid: Segment) -> dict[str, Any]:
    legal = next((at for at in pid.repetitions(5) if pid.get(5, 7, repetition=at) == "L"), 1)
    family, given, middle, suffix = (pid.get(5, part, repetition=legal) for part in range(1, 5))
    person: dict[str, Any] = {
        "family": tidy(f"{family} {suffix}") if family else "",
        "given": tidy(f"{given} {middle}"),
    }
    if (born := read_time(pid.get(7)[:8])) or pid.is_null(7):
        person["born"] = born.date() if born else None
    elif not re.fullmatch(r"\d{0,6}|0+", pid.get(7)):  # A year alone is allowed, and says too little.
        raise BadMessage("The date of birth (PID-7) is not a date.")
    if pid.get(8) or pid.is_null(8):
        person["sex"] = _SEXES.get(pid.get(8)[:1].upper(), "")
    return person


def _visit(message: Message, event: str, sent: datetime, pv1: Segment | None) -> dict[str, Any]:
    visit: dict[str, Any] = {}
    start = ""
    if pv1:
        visit = {"number": pv1.get(19), "doctor": _doctor(pv1, 7) or _doctor(pv1, 17)}
        visit |= {"referring_doctor": _doctor(pv1, 8), "facility": pv1.get(3, 4) or pv1.get(39)}
        start = pv1.get(44) or message.get("PV2", 8)
    if message.kind == "SIU":
        visit["appointment"] = message.get("SCH", 2) or message.get("SCH", 1)
        visit["doctor"] = next((_doctor(each, 3) for each in message.all("AIP")), "") or visit.get("doctor")
        visit["facility"] = message.get("AIL", 3, 4) or visit.get("facility") or message.get("AIL", 3, 2)
        places = ("SCH", 11, 4), ("TQ1", 7), ("AIS", 4), ("AIG", 8), ("AIL", 6), ("AIP", 6)
        start = next(filter(read_time, (message.get(*place) for place in places)), start)
    visit = {name: tidy(value) for name, value in visit.items() if value}
    if pv1 and pv1.is_null(8):
        visit["referring_doctor"] = ""
    if begins := read_time(start):
        visit |= {"day": begins.date(), "time": f"{begins:%H:%M}" if re.match(r"\d{12}", start) else ""}
    elif event in ("A01", "A04"):
        visit["day"] = sent.date()
    if not visit.keys() & {"number", "appointment", "day"}:
        return {}
    if event in _CANCELS or event in _BEGINS or message.kind == "SIU":
        status = (message.get("SCH", 25, part) for part in (1, 2))
        visit["cancelled"] = event in _CANCELS or any(map(_CANCELLED.search, status))
    return visit


def _doctor(segment: Segment, field: int) -> str:
    return ", ".join(filter(None, (segment.get(field, 2), segment.get(field, 3))))


def _moment(text: str) -> datetime | None:
    """With its offset, which orders the hour that comes twice in autumn. A day alone orders nothing."""
    moment = read_time(text) if re.match(r"(19[89]|2\d\d)\d{9}", text) else None
    if moment and (zone := re.search(r"([+-])([01]\d)([0-5]\d)$", text)):
        offset = timedelta(hours=int(zone[2]), minutes=int(zone[3]))
        return moment.replace(tzinfo=timezone(offset if zone[1] == "+" else -offset))
    return moment
