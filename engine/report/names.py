"""Writes people's names: the job's patient's as the job has it, and others with a capital."""

from collections.abc import Container
from itertools import pairwise

from engine.report.cues import is_drug
from engine.report.pieces import Piece, PieceKind, Row, rewrite
from engine.text.full_names import NamePart, capitalized, parts_of_patient
from engine.text.name_cues import DOCTOR_TITLES, SURE_TITLES, TITLES, is_doctors, spoken_cue
from engine.text.proper_nouns import name_key, proper_nouns


def with_names(pieces: list[Piece], patient: str, cased: Container[str]) -> list[Piece]:
    """`cased` are the words whose capitals the office's reports have taught."""
    nouns, parts = proper_nouns(), parts_of_patient(patient)
    parts += tuple(
        NamePart(word, (word.lower(),))
        for part in parts
        if len(part.spoken) > 1
        for word in part.written.split()[-1].split("-")
    )
    own = {name_key(word) for part in parts for word in part.spoken}
    texts = [piece.text for piece in pieces]
    keys = list(map(name_key, texts))

    def patients(row: Row, at: int) -> list[Piece] | None:
        for part in parts:
            end, wanted = at + len(part.spoken), list(map(name_key, part.spoken))
            if keys[at:end] != wanted or is_doctors(texts, at):
                continue
            if len(wanted) == 1 and wanted[0] in nouns.words:
                cue = spoken_cue(texts, at, end)
                in_full = own.intersection([*keys[max(0, at - 1) : at], *keys[end : end + 1]]) - {keys[at]}
                sure = cue in ("title", "label", "age") or row.text(at - 1) in TITLES
                if not (sure or in_full or (cue and keys[at] not in nouns.plain)):
                    continue
            return [row.merged(at, end, part.written + "'s" * texts[end - 1].endswith("'s"), PieceKind.FIXED)]
        return None

    for at in (named := _other_names(texts, keys)):
        if pieces[at].kind is PieceKind.WORD and keys[at] not in own and keys[at] not in cased:
            pieces[at].text, pieces[at].kind = capitalized(texts[at]), PieceKind.FIXED
    for at, text in enumerate(texts[:-1]):  # Before anything but a name, MR is a scan or a valve's leak.
        key = keys[at + 1]
        if text in ("mr", "mrs") and (key in own or (at + 1 in named and key in nouns.listed)):
            pieces[at].text, pieces[at].kind = f"{text.title()}.", PieceKind.FIXED
    starts = {text for text, key in zip(texts, keys, strict=True) if key in own}
    return rewrite(pieces, [patients], starts) if starts else pieces


def _other_names(texts: list[str], keys: list[str]) -> set[int]:
    nouns = proper_nouns()
    titled = {key for title, key in pairwise(keys) if title in SURE_TITLES}
    named = set()
    for at, key in enumerate(keys):
        if key in nouns.plain or key in nouns.medical or len(key) < 3 or not key.replace("'", "").isalpha():
            continue
        doctors = keys[max(at - 1, 0)] in DOCTOR_TITLES or _before_a_degree(keys, at + 1)
        listed = key in nouns.listed and (at - 1 in named or doctors or spoken_cue(texts, at, at + 1))
        surname = at - 1 in named and keys[at - 1] in nouns.listed and not is_drug(key)
        if key in titled or listed or (key not in nouns.words and (doctors or surname)):
            named.add(at)
    # A given name that no list has.
    unknown = (at - 1 for at in named if at and keys[at - 1] not in nouns.words and keys[at - 1].isalpha())
    return named | {at for at in unknown if spoken_cue(texts, at, at + 2) or _before_a_degree(keys, at + 2)}


def _before_a_degree(keys: list[str], at: int) -> bool:
    after = [key for key in keys[at : at + 3] if key != ","]
    return after[:2] == ["m", "d"] or after[:1] == ["md"]
