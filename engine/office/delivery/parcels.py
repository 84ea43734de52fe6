"""What leaves for a job: its report, or after that a correction, an addendum or a cancellation."""

from dataclasses import asdict, replace
from pathlib import Path

from engine.office.delivery.folders import digest, file_key, file_names
from engine.office.export.exporting import letter_bytes
from engine.office.export.formats import Format
from engine.office.export.letter import NOT_SIGNED, Letter
from engine.office.export.mdm import Filing, mdm_message, ready_to_file
from engine.office.export.truth import truth_in
from engine.office.settings import office_settings
from engine.workspace.deliveries import DeliveryKind
from engine.workspace.outbox import Delivery, Parcel
from engine.workspace.records import Dictation
from engine.workspace.routes import Route
from engine.workspace.store import Workspace

_NOTICES: dict[str, str] = {
    DeliveryKind.REPORT: "Document {document}.",
    DeliveryKind.CORRECTION: "CORRECTED REPORT: document {document} replaces document {parent}.",
    DeliveryKind.ADDENDUM: "ADDENDUM: document {document} adds to document {parent}.",
}
_CANCELLED = "Document {document} is withdrawn. Remove it from this patient's chart."


def report_parcel(
    workspace: Workspace, route: Route, delivery: Delivery, dictation: Dictation
) -> Parcel | None:
    """None if the receiver has this very report. Raises, with the reason, if it must not leave."""
    form = Format(route.form)
    filing, letter = ready_to_file(workspace, dictation, numbered=form is Format.HL7)
    if form is Format.TRUTH:
        filing = replace(filing, body=[truth_in(form, workspace, dictation)])
    kind, earlier = DeliveryKind.REPORT, workspace.outbox.on_file(dictation.id, route.id)
    if earlier:
        last, kind = Filing(**earlier[-1].filing), DeliveryKind.CORRECTION
        whole = [each.document_id for each in earlier if each.kind != DeliveryKind.ADDENDUM]
        filing = replace(filing, parent=whole[-1])
        if (last.details, last.body) == (filing.details, filing.body[: len(last.body)]):
            if last.body == filing.body:
                return None
            kind, letter = DeliveryKind.ADDENDUM, _from_line(letter, len(last.body))
    if form is Format.TRUTH:
        content = filing.body[0].encode()
    elif form is Format.HL7:
        content = _message(route, delivery, kind, filing, [*letter.notices, *letter.body])
    else:
        notice = _NOTICES[kind].format(document=delivery.document_id, parent=filing.parent)
        content = letter_bytes(replace(letter, notices=[notice, NOT_SIGNED, *letter.notices]), form)
    if route.folder:
        name = _free_name(workspace, route, kind, filing, delivery, dictation.file_stem, earlier)
        filing = replace(filing, file=[route.folder, name, digest(content)])
    return Parcel(kind, delivery.document_id, asdict(filing), content)


def cancellation_parcel(workspace: Workspace, route: Route, delivery: Delivery, filing: Filing) -> Parcel:
    """It names the patient who had the document, and holds nothing of the report, nor of whose it is now.

    A truth file's is empty: taking the file back is all that there is to do.
    """
    form, content = Format(route.form), b""
    if form is Format.HL7:
        content = _message(route, delivery, delivery.kind, filing, [])
    elif form is not Format.TRUTH:
        settings = office_settings(workspace)
        fields = {"Patient": filing.patient, "Record number": filing.record_number, "File": filing.file[1]}
        letter = Letter(
            logo=b"",
            letterhead=settings.letterhead.splitlines(),
            title="REPORT CANCELLED",
            fields=[(name, " ".join(value.split())) for name, value in fields.items() if value],
            notices=[],
            body=[_CANCELLED.format(document=delivery.document_id)],
            signature=[],
            footer=f"Job {filing.job}",
            paper=settings.paper,
        )
        content = letter_bytes(letter, form)
    return Parcel(delivery.kind, delivery.document_id, asdict(filing), content)


def name_of(route: Route, parcel: Parcel) -> str:
    """Of its file in a folder."""
    filing = Filing(**parcel.filing)
    if parcel.kind == DeliveryKind.CANCELLATION:
        return file_names(route, parcel.kind, filing, parcel.document_id, "")[1]
    return filing.file[1]


def _message(route: Route, delivery: Delivery, kind: str, filing: Filing, lines: list[str]) -> bytes:
    return mdm_message(
        kind, filing, lines, delivery.document_id, delivery.message_id, delivery.changed_at, route
    )


def _from_line(letter: Letter, first: int) -> Letter:
    while not letter.body[first].strip():
        first += 1
    start = sum(len(line) + 1 for line in letter.body[:first])
    emphasis = None if letter.emphasis is None else letter.emphasis[start:]
    return replace(letter, body=letter.body[first:], emphasis=emphasis)


def _free_name(
    workspace: Workspace,
    route: Route,
    kind: str,
    filing: Filing,
    delivery: Delivery,
    recording: str,
    earlier: list[Parcel],
) -> str:
    """A name that was used stays taken when its file has been collected. Only a truth replaces its own."""
    name, unique = file_names(route, kind, filing, delivery.document_id, recording)
    file = Path(route.folder, name)
    if route.form == Format.TRUTH and earlier and (own := earlier[-1].filing["file"])[1] == name:
        return unique if file.exists() and digest(file.read_bytes()) != own[2] else name
    return unique if file.exists() or workspace.outbox.has_file(file_key(route.folder, name)) else name
