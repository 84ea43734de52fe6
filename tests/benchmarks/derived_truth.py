"""How far derived truth is from the real one when drafts are corrected to their finished reports.

python -m tests.benchmarks.derived_truth [--tune]
"""

import argparse
from functools import partial

from engine.document import verbalizer
from engine.document.document import Document
from engine.document.merging import correct_to, format_draft, take_draft
from engine.document.pages import ReportPage
from engine.document.truth import TruthBuilder
from engine.recognition.recognizer import recognizer_for
from engine.report.style import load_style
from engine.report.training import learn
from engine.scoring.alignment import count
from engine.scoring.counts import Counts, literal_words
from engine.search.forced_alignment import alignment_scores
from engine.text.files import read_text, text_files
from tests.benchmarks.shared_data import SHARED, samples, setups


def document_for(draft, style):
    document = Document()
    take_draft(document, format_draft(draft, style))
    return document


def measure(cases, style):
    """Each case is a draft, its fit, its finished report and its truth."""
    drafted = derived = Counts()
    for draft, fit, report, truth in cases:
        document = document_for(draft, style)
        correct_to(document, report.strip())
        drafted += count(literal_words(truth), literal_words(draft.text))
        derived += count(literal_words(truth), literal_words(TruthBuilder(document, fit).truth.text))
    return drafted, derived


def kept_out(cases, style):
    """Every 20th word that was heard right is replaced by an unrelated one, or deleted. Neither was said."""
    shares = []
    for deleting in (False, True):
        kept = tried = 0
        for draft, fit, _, truth in cases:
            document = document_for(draft, style)
            spots = [
                spot
                for spot in ReportPage(document).spots(0, len(document.text))
                if spot.passage.text.isalpha()
            ]
            chosen = [spot for spot in spots[5::20] if f" {spot.passage.spoken} " in truth]
            for spot, other in list(zip(chosen, spots[::-7], strict=False))[::-1]:
                document.replace(spot.start, spot.end, "" if deleting else other.passage.text)
            pieces = TruthBuilder(document, fit).truth.pieces
            kept += sum(pieces[spot.number].strip() == spot.passage.spoken for spot in chosen)
            tried += len(chosen)
        shares.append(kept / tried)
    return shares


def report(cases, style):
    drafted, derived = measure(cases, style)
    reworded, deleted = kept_out(cases, style)
    print(
        f"{derived.words} words: draft {drafted.wer:.2%} WER, derived truth {derived.wer:.2%} WER; the truth "
        f"withstands {reworded:.0%} of rewordings and {deleted:.0%} of deletions of what was said"
    )


def tune(cases, style):
    for name, values in (
        ("TYPING_MARGIN", (10, 14, 18, 24, 32)),
        ("DELETING_MARGIN", (2, 4, 8)),
        ("DOUBT_MARGIN", (0, 20, 45, 90)),
    ):
        default = getattr(verbalizer, name)
        for value in values:
            setattr(verbalizer, name, value)
            print(f"{name} {value}:", end=" ")
            report(cases, style)
        setattr(verbalizer, name, default)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tune", action="store_true", help="try other margins, on the history dictations")
    options = parser.parse_args()
    recognizer = recognizer_for(setups()["reports"])
    cases = [
        (
            recognizer.draft(sample.emissions),
            partial(alignment_scores, sample.emissions),
            read_text(sample.audio.with_suffix(".final.txt")),
            sample.truth,
        )
        for sample in samples("history" if options.tune else "test")
    ]
    (tune if options.tune else report)(
        cases, load_style(learn(map(read_text, text_files([SHARED / "reports"]))))
    )


if __name__ == "__main__":
    main()
