"""A report as an HL7 MDM message: a new document, its replacement, an addendum or its cancellation."""

import hashlib
import json
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Any

from engine.document.unresolved_items import has_blanks
from engine.errors import EarmarkError
from engine.hl7.messages import Value, segment, write_message
from engine.office.export.formats import Format
from engine.office.export.letter import Letter, letter_for
from engine.workspace.deliveries import DeliveryKind
from engine.workspace.doctor_names import person_key
from engine.workspace.doctors import UNASSIGNED
from engine.workspace.identity import family_and_given
from engine.workspace.records import Contact, Dictation, Patient, Status, Visit
from engine.workspace.routes import Route
from engine.workspace.store import Workspace

_EVENTS: dict[str, str] = {
    DeliveryKind.REPORT: "T02",
    DeliveryKind.ADDENDUM: "T06",
    DeliveryKind.CORRECTION: "T10",
    DeliveryKind.CANCELLATION: "T11",
}
_DOCUMENT_TYPES = {  # HL7's table 0270. Any other work type is sent as it is written.
    "consultation": "CN",
    "discharge summary": "DS",
    "history and physical": "HP",
    "operative report": "OP",
    "procedure note": "PN",
    "progress note": "PR",
    "radiology report": "DI",
}
_TITLED = re.compile(r"^(?:(dr|prof)\b\.? *)?(.*?)(?:, *(m\.?d|d\.?o|ph\.?d|np|pa-c|pa)\.?)?$", re.I | re.S)


@dataclass(frozen=True)
class Filing:
    """Whose a document is and what it says. The outbox stores it, so a new field needs a default.

    Days are YYYYMMDD, and a person is a name and an identifier. `parent` is the document that this one
    corrects or adds to. A cancellation's has no `body`.
    """

    job: int
    patient: str
    family: str
    given: str
    record_number: str
    born: str
    sex: str
    visit: str
    facility: str
    referring_doctor: list[str]
    copies: list[list[str]]
    doctor: list[str]
    work_type: str
    service_date: str
    dictated: str
    transcriptionist: str
    body: list[str] = field(default_factory=list)
    parent: str = ""
    file: list[str] = field(default_factory=list)  # Its folder, its name and its content's SHA-256.

    @property
    def details(self) -> tuple[object, ...]:
        """Those that a job's own form can change."""
        people = [person[0] for person in (self.doctor, *self.copies)]
        return self.patient, self.record_number, self.visit, self.work_type, self.service_date, people


def ready_to_file(workspace: Workspace, dictation: Dictation, *, numbered: bool) -> tuple[Filing, Letter]:
    """Raises, with the reason, if the report must not leave. With `numbered` it needs a record number."""
    job, chart = dictation.job, dictation.chart
    letter = letter_for(workspace, dictation)
    if not job.patient.strip():
        raise EarmarkError(f"Job {dictation.id} has no patient. Choose one in its details.")
    if not chart.patient and (numbered or job.record_number):
        raise EarmarkError(
            f"Job {dictation.id} needs its patient's own record number. Enter it in its details."
        )
    if not chart.patient and workspace.patients.search(job.patient, limit=1):
        raise EarmarkError(
            f"Job {dictation.id}'s name is in the register. Choose its patient in its details."
        )
    if has_blanks("\n".join(letter.body)):
        raise EarmarkError(f"Job {dictation.id} has an open blank. Fill it in, and finish the report again.")
    patient, visit = chart.patient or Patient(*family_and_given(job.patient), ""), chart.visit or Visit()
    known = {person_key(each.name): each for each in workspace.address_book.all()}
    doctor, referring = (
        [name, known.get(person_key(name), Contact(name)).identifier]
        for name in ("" if dictation.doctor == UNASSIGNED else dictation.doctor, visit.referring_doctor)
    )
    born, served, dictated = (
        day.isoformat().replace("-", "") if day else ""
        for day in (patient.born, job.service_date or visit.day, dictation.dictated_on)
    )
    filing = Filing(
        job=dictation.id,
        patient=job.patient,
        family=patient.family,
        given=patient.given,
        record_number=patient.record_number,
        born=born,
        sex=patient.sex,
        visit=visit.number,
        facility=visit.facility,
        referring_doctor=referring,
        copies=[[each.name, each.identifier] for each in chart.copies],
        doctor=doctor,
        work_type=job.work_type,
        service_date=served,
        dictated=dictated,
        transcriptionist=workspace.reports.finisher(dictation.id)[0] or "",
        body=letter.body,
    )
    return filing, letter


def exported_message(workspace: Workspace, dictation: Dictation) -> bytes:
    """The same report gives the same bytes. One that went by an HL7 route has that document's id."""
    filing, letter = ready_to_file(workspace, dictation, numbered=True)
    finished = dictation.status is Status.FINISHED
    source = [dictation.audio_fingerprint, finished, asdict(filing)]
    document_id = message_id = hashlib.sha256(json.dumps(source).encode()).hexdigest()[:20].upper()
    hl7_routes = (route for route in workspace.routes.all() if route.form == Format.HL7)
    # MLLP comes last, and so prevails: that is the record system's own copy.
    for route in sorted(hl7_routes, key=lambda route: bool(route.host)):
        for parcel in workspace.outbox.on_file(dictation.id, route.id):
            earlier = Filing(**parcel.filing)
            same = (earlier.details, earlier.body) == (filing.details, filing.body)
            if same and parcel.kind != DeliveryKind.ADDENDUM:
                document_id = parcel.document_id
    saved = workspace.edits.history(dictation.id)[0].saved_at
    lines = [*letter.notices, *letter.body]
    return mdm_message(DeliveryKind.REPORT, filing, lines, document_id, message_id, saved, finished=finished)


def mdm_message(
    kind: str,
    filing: Filing,
    lines: Sequence[str],
    document_id: str,
    message_id: str,
    at: datetime,
    route: Route | None = None,
    *,
    finished: bool = True,
) -> bytes:
    """It is marked as not yet signed: PA, pre-authenticated, in TXA-17, and each line as preliminary."""
    event, route, doctor = _EVENTS[kind], route or Route(""), _person(*filing.doctor)
    kind_of_document = _DOCUMENT_TYPES.get(filing.work_type.lower(), filing.work_type or "Report")
    header: dict[int, Value] = {
        4: route.office,
        5: route.application,
        6: route.facility,
        7: at,
        10: message_id,
    }
    header[9] = "MDM", event, "MDM_T02" if lines else "MDM_T01"
    patient: dict[int, Value] = {1: 1, 3: (filing.record_number, None, None, None, "MR")}
    patient |= {5: (filing.family, filing.given), 7: filing.born, 8: filing.sex}
    visit: dict[int, Value] = {1: 1, 2: "U", 3: (None, None, None, filing.facility), 7: doctor}
    visit |= {8: _person(*filing.referring_doctor), 19: filing.visit}
    document: dict[int, Any] = {1: 1, 2: kind_of_document, 3: "TX", 4: filing.service_date, 5: doctor}
    document |= {6: filing.dictated, 7: at, 9: doctor, 11: filing.transcriptionist}
    document |= {12: (document_id, "EARMARK"), 13: filing.parent and (filing.parent, "EARMARK")}
    document |= {17: "PA" if finished else "IP", 19: "UN" if lines else "CA"}
    document[23] = [_person(*each) for each in filing.copies]
    title = kind_of_document, filing.work_type
    return write_message(
        header,
        [
            segment("EVN", {1: event, 2: at}),
            segment("PID", patient),
            segment("PV1", visit),
            segment("TXA", document),
            *(segment("OBX", {1: n, 2: "TX", 3: title, 5: line, 11: "P"}) for n, line in enumerate(lines, 1)),
        ],
    )


def _person(name: str, identifier: str) -> Value:
    title, rest, degree = _TITLED.findall(name)[0]
    return (identifier, *family_and_given(rest), None, None, title, degree)
