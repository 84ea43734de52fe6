"""How this office writes its reports: its house style, and what was learned from its reports."""

import hashlib
import json
import re
import zlib
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

from engine.errors import EarmarkError
from engine.progress import SILENT, Progress
from engine.report.doctor_style import CorrectedReport, DoctorStyle, heading_keys, learn_doctor
from engine.report.formatter import format_words
from engine.report.house_style import house_style
from engine.report.knowledge import FORMAT, Knowledge
from engine.report.style import Style, load_style
from engine.report.training import learn
from engine.report.writing import report_text
from engine.text.full_names import name_keys
from engine.text.name_removal import NameRemover
from engine.text.proper_nouns import name_key, proper_nouns
from engine.workspace.doctors import UNASSIGNED
from engine.workspace.log import Action
from engine.workspace.records import Report
from engine.workspace.store import Workspace

_RULES, _KNOWLEDGE, _SOURCES, _TEXTS = "style.rules", "style.knowledge", "style.sources", "style.texts"

# Of each source, the newest reports up to this size. More would slow learning and teach little.
MAX_CHARACTERS = 16_000_000

# Learning runs again once new reports are this share of those that were learned from.
GROWTH_BEFORE_LEARNING = 0.05

# A doctor's habits are read from so many of their last reports, imported and edited, up to this length.
MAX_ARCHIVED, MAX_EDITED, MAX_REPORT_CHARACTERS = 60, 30, 12_000

_last_doctor_style: dict[int, DoctorStyle] = {}


def office_style(workspace: Workspace, doctor: str | None = None, *, progress: Progress = SILENT) -> Style:
    """Learns first if the reports have changed, which takes seconds."""
    if learning_due(workspace):
        _learn(workspace, progress)
    return stored_style(workspace, doctor)


def stored_style(workspace: Workspace, doctor: str | None = None) -> Style:
    """With what was last learned. For the window, whose background queue does the learning.

    A doctor's habits are never stored. They are read from the reports as they are now.
    """
    learned = workspace.settings.revision(_KNOWLEDGE)
    office = _load(workspace, learned, house_style_text(workspace), workspace.words.spellings())
    if not doctor or doctor == UNASSIGNED:
        return office
    archive = workspace.reports.latest(doctor, MAX_ARCHIVED, edited=False)
    edited = workspace.reports.latest(doctor, MAX_EDITED, edited=True)
    if not (archive or edited):
        return office
    return replace(office, doctor=_doctor_style(workspace, office, archive, edited))


def job_style(workspace: Workspace, dictation_id: int) -> Style:
    """The stored style of this job's doctor, which also writes its patient's name."""
    dictation = workspace.dictations.get(dictation_id)
    style, patient = stored_style(workspace, dictation.doctor), dictation.job.patient
    return replace(style, patient=patient) if patient else style


def update_style(location: str, *, progress: Progress = SILENT) -> None:
    """A job for the engine process."""
    with Workspace(location) as workspace:
        office_style(workspace, progress=progress)


def remember_reports(workspace: Workspace, texts: Iterable[str], remover: NameRemover | None = None) -> None:
    """Keep reports that a model was trained on, without patients' names, to learn the style from."""
    earlier = _remembered(workspace)
    if new := {mark: text for text in texts if (mark := _fingerprint(text)) not in earlier}:
        remover = remover or NameRemover(new.values(), workspace.worklist.patients())
        _remember(workspace, earlier | {mark: remover(text).strip() for mark, text in new.items()})


def forget_texts(workspace: Workspace, texts: Iterable[str], patients: Iterable[str] = ()) -> None:
    """Drop the copies of deleted reports, and the names in them from all other style data, at once.

    `patients` are the deleted jobs' patient fields.
    """
    texts, patients = list(texts), list(patients)
    _last_doctor_style.clear()
    names = NameRemover(texts, patients).names | name_keys(patients)
    if earlier := _remembered(workspace):
        gone = set(map(_fingerprint, texts))
        kept = {mark: text for mark, text in earlier.items() if mark not in gone}
        _remember(workspace, _nameless(workspace, kept, texts, patients))
    if stored := workspace.settings.get(_KNOWLEDGE):
        workspace.settings.put(_KNOWLEDGE, _without(stored, texts, names))
        # What other reports teach of the same words comes back with the next learning.
        workspace.settings.put(_SOURCES, FORMAT.dumps(_sources(workspace) | {"texts": -1}))
    workspace.database.purge_log()


def forget_reports(workspace: Workspace) -> None:
    """Drop the copies that `remember_reports` made, and what was learned from them."""
    workspace.database.require_supervisor("drop the formatter's copies of reports")
    workspace.log.add(Action.DELETED, detail="the formatter's copies of reports")
    for key in (_TEXTS, _KNOWLEDGE):
        workspace.settings.put(key, b"")
    workspace.database.purge_log()


def house_style_text(workspace: Workspace) -> str:
    """The office's changes to the shipped rules, as TOML."""
    return (workspace.settings.get(_RULES) or b"").decode()


def set_house_style(workspace: Workspace, toml: str) -> None:
    house_style(toml)
    workspace.settings.put(_RULES, toml.encode())


def learning_due(workspace: Workspace) -> bool:
    now, then = _sources(workspace), _learned_from(workspace)
    if not then:
        return bool(now["reports"] or now["texts"])
    return (
        now["texts"] != then["texts"]
        or "nameless" not in then
        or now["reports"] - then["reports"] > GROWTH_BEFORE_LEARNING * then.get("learned", then["reports"])
        or workspace.reports.extent(up_to=then["last"])[0] < then["reports"]  # One was deleted.
    )


def _without(stored: bytes, texts: list[str], names: set[str]) -> bytes:
    """Also without the texts' other rare words and long numbers, in case a name has no cue."""
    nouns = proper_nouns()
    keys = set(map(name_key, re.findall(r"[^\W\d_]+(?:['’][^\W\d_]+)?|\d{4,}", " ".join(texts))))
    try:
        learned = Knowledge.from_bytes(stored)
    except EarmarkError:
        return b""
    rare = keys - nouns.plain - nouns.medical
    return learned.without(names | rare).to_bytes()


def _sources(workspace: Workspace) -> dict[str, int]:
    count, last = workspace.reports.extent()
    texts = workspace.settings.revision(_TEXTS)
    return {"texts": texts, "reports": count, "last": last, "nameless": 1}


def _learned_from(workspace: Workspace) -> dict[str, int]:
    """The `_sources` of the stored knowledge. Any other version's, older or newer, is learned again."""
    sources: dict[str, int] = json.loads(workspace.settings.get(_SOURCES) or "{}")
    return sources if sources.get(FORMAT.key) == FORMAT.version else {}


def _learn(workspace: Workspace, progress: Progress) -> None:
    if copies := _remembered(workspace):
        _remember(workspace, _nameless(workspace, copies))  # Jobs may have named more patients since.
    sources = _sources(workspace)
    reports = {_fingerprint(text): text for text in _newest(workspace.reports.texts(newest=20_000))}
    texts = list((_remembered(workspace) | reports).values())
    learned = learn(texts, workspace.worklist.patients(), progress=progress).to_bytes() if texts else b""
    workspace.settings.put(_KNOWLEDGE, learned)
    workspace.settings.put(_SOURCES, FORMAT.dumps(sources | {"learned": max(len(texts), sources["reports"])}))


@lru_cache(maxsize=1)
def _load(workspace: Workspace, _revision: int, rules: str, terms: tuple[str, ...]) -> Style:
    readable = _learned_from(workspace) or not workspace.settings.revision(_SOURCES)
    stored = workspace.settings.get(_KNOWLEDGE) if readable else None
    return load_style(Knowledge.from_bytes(stored) if stored else None, rules, terms)


def _doctor_style(
    workspace: Workspace, office: Style, archive: list[Report], edited: list[Report]
) -> DoctorStyle:
    """The last one is kept in memory for as long as its reports stay the same."""
    texts = [report.text[:MAX_REPORT_CHARACTERS] for report in archive + edited]
    key = hash((workspace, len(archive), *office.rules.headings, *texts))
    if (known := _last_doctor_style.get(key)) is None:
        remover = NameRemover(texts, workspace.worklist.patients())
        texts = list(map(remover, texts))
        corrections = [
            CorrectedReport(text, _first_draft(workspace, report, office))
            for text, report in zip(texts[len(archive) :], edited, strict=True)
        ]
        known = learn_doctor(texts[: len(archive)], corrections, office.rules.headings)
        _last_doctor_style.clear()
        _last_doctor_style[key] = known
    return known


def _first_draft(workspace: Workspace, report: Report, office: Style) -> str:
    """Nothing where each of the report's headings was said as it stands, which saves the formatting."""
    stored = workspace.drafts.latest(report.dictation_id) if report.dictation_id else None
    if not stored or all(
        key in stored.draft.text for key in heading_keys(report.text, office.rules.headings)
    ):
        return ""
    return report_text(format_words(stored.draft.words[: MAX_REPORT_CHARACTERS // 5], office))


def _nameless(
    workspace: Workspace, copies: dict[str, str], deleted: Iterable[str] = (), patients: Iterable[str] = ()
) -> dict[str, str]:
    """Without the names of the workspace's patients, of those in the copies, and of these others."""
    remover = NameRemover([*copies.values(), *deleted], [*patients, *workspace.worklist.patients()])
    return {mark: remover(text) for mark, text in copies.items()}


def _remember(workspace: Workspace, copies: dict[str, str]) -> None:
    kept, room = [], MAX_CHARACTERS
    for mark, text in reversed(copies.items()):
        if room > 0:
            kept.append((mark, text[:room]))
        room -= len(text)
    stored = zlib.compress(json.dumps(dict(reversed(kept))).encode(), 1)
    if stored != workspace.settings.get(_TEXTS):
        workspace.settings.put(_TEXTS, stored)


def _remembered(workspace: Workspace) -> dict[str, str]:
    """Oldest first, by the fingerprints of the originals. The first release kept a list of those."""
    stored = workspace.settings.get(_TEXTS)
    copies = json.loads(zlib.decompress(stored)) if stored else {}
    return {_fingerprint(text): text for text in copies} if isinstance(copies, list) else copies


def _fingerprint(text: str) -> str:
    """The same whatever the line breaks."""
    return hashlib.sha256(" ".join(text.split()).encode(errors="replace")).hexdigest()[:16]


def _newest(texts: list[str]) -> list[str]:
    kept, room = [], MAX_CHARACTERS
    for text in dict.fromkeys(text.strip() for text in reversed(texts)):
        if room <= 0:
            break
        kept.append(text[:room])
        room -= len(text)
    return kept[::-1]
