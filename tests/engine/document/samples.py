"""Model-written drafts for the tests of the document and of the editor."""

from functools import cache

from engine.document.document import Document
from engine.document.merging import format_draft, take_draft
from engine.document.serialization import DocumentWriter
from engine.draft import Draft, Word
from engine.report.style import load_style

SPOKEN = (
    "um the patient has no chest pain period blood pressure is one twenty over eighty period "
    "new paragraph she takes fifteen milligrams of aspirin daily period the left knee is swollen period"
)
STEP = 0.5


@cache
def style():
    return load_style()


def draft_of(spoken=SPOKEN, gaps=(), **special):
    """A word every half second. `special` gives further fields of the word with that text."""
    texts = spoken.split()
    words = [
        Word(text, STEP * at + 0.1, STEP * at + 0.4, **{"confidence": 0.95} | special.get(text, {}))
        for at, text in enumerate(texts)
        if text != "_"
    ]
    return Draft(tuple(words), tuple(gaps), STEP * len(texts))


def deliver(document, draft, model=None):
    return take_draft(document, format_draft(draft, style()), model)


def dumps(document):
    return DocumentWriter(document).dumps()


def document_of(spoken=SPOKEN, **special):
    document = Document()
    deliver(document, draft_of(spoken, **special))
    return document


def retype(page, old, new):
    start = page.text.index(old)
    page.replace(start, start + len(old), new)


def audio_saying(spoken):
    """A fit that is best for what was said, and far worse for each word that differs."""
    from engine.scoring.alignment import count

    said = draft_of(spoken).words

    def fit(start, end, candidates):
        inside = [word.text for word in said if start <= (word.start + word.end) / 2 <= end]
        return [-40.0 * count(inside, list(candidate)).errors for candidate in candidates]

    return fit
