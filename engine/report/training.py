"""Learns how an office writes from its finished reports: its conventions, and the tagger."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

import numpy as np

from engine.files import built_once
from engine.progress import SILENT, Progress
from engine.report import tagger
from engine.report.conventions import OFFICE_VOTES, ConventionCounts
from engine.report.doses import seen_figures
from engine.report.knowledge import FORMAT, Knowledge
from engine.report.tagger_training import UNLABELLED, train
from engine.report.tokens import keys_of, read_report
from engine.text.name_removal import PLACEHOLDER, NameRemover
from engine.text.starter import starter_files, starter_reports

# More teaches little, so a larger archive is sampled evenly. About three million words.
MAX_CHARACTERS = 20_000_000

_EDGE = bytes([UNLABELLED] * tagger.PADDING)


def learn(texts: Iterable[str], patients: Iterable[str] = (), *, progress: Progress = SILENT) -> Knowledge:
    """The starter text is always learned too, so a few reports are enough. No patient's name is."""
    reports = _sample(sorted(set(texts)))
    reports = list(map(NameRemover(reports, patients), reports))
    counts = ConventionCounts()
    hashes, labels = [], []
    voted = [(report, 1) for report in starter_reports()] + [(report, OFFICE_VOTES) for report in reports]
    for number, (report, votes) in enumerate(voted):
        progress.update("Reading reports for their style", number, len(voted))
        tokens, boundaries, casings = read_report(report)
        counts.add(tokens, boundaries, casings, votes)
        hashes.append(tagger.hashed(keys_of(tokens)))
        labels.append(
            np.column_stack([bytearray(_EDGE + bytes(row) + _EDGE) for row in (boundaries, casings)])
        )
    trained = train(np.concatenate(hashes), np.concatenate(labels), progress)
    conventions = counts.conventions("\n".join(reports or starter_reports()))
    learned = Knowledge(conventions, trained, seen_figures(reports))
    return learned.without({PLACEHOLDER.lower()}) if reports else learned


def _sample(reports: list[str]) -> list[str]:
    step = sum(map(len, reports)) // MAX_CHARACTERS + 1
    return [report[:MAX_CHARACTERS] for report in reports[::step]]


@cache
def starter_knowledge() -> Knowledge:
    """Learned on first use, which takes a few seconds, and then kept in the user's cache."""
    try:
        path = built_once("style.npz", starter_files(), _build, version=FORMAT.version)
        return Knowledge.from_bytes(path.read_bytes())
    except OSError:  # A cache that cannot be written only costs time.
        return learn(())


def _build(path: Path) -> None:
    path.write_bytes(learn(()).to_bytes())
