"""How far derived truth is from the real one when drafts are corrected to their finished reports.

python -m tests.benchmarks.derived_truth [--set history] [--tune] [--cases FILE]

It also makes edits that nobody said, and counts those that the truth takes in and that Finish lists.
The rewordings are model-written. FILE keeps the drafts for the next run.
"""

import argparse
import pickle
import re
from collections import Counter
from dataclasses import asdict
from functools import partial
from pathlib import Path
from unittest.mock import patch

from engine.document import verbalizer
from engine.document.document import Document
from engine.document.merging import correct_to, format_draft, take_draft
from engine.document.pages import ReportPage
from engine.document.truth import TruthBuilder
from engine.office.editing import EditorVocabulary
from engine.office.finish_checks import against_the_audio, typed_misspellings
from engine.recognition.recognizer import recognizer_for
from engine.recognition.vocabulary import known_words
from engine.report.style import load_style
from engine.report.training import learn
from engine.scoring.alignment import count
from engine.scoring.counts import Counts, literal_words
from engine.search.forced_alignment import alignment_scores
from engine.text.files import read_text, text_files
from tests.benchmarks.shared_data import SHARED, samples, setups


def pairs(text):
    return dict(pair.replace("_", " ").split(">") for pair in text.split())


REWORDINGS = pairs(
    """a>the the>this is>was was>is were>are are>were has>had had>has with>and and>as_well_as but>however
    in>within on>upon to>into for>during at>near she>the_patient he>the_patient her>the his>the this>that
    then>subsequently also>additionally shows>demonstrates showed>revealed seen>noted noted>seen used>utilized
    placed>positioned taken>brought given>administered removed>excised performed>done normal>unremarkable
    pain>discomfort about>approximately after>following prior>previous patient>individual very>quite
    will>shall some>a_little well>nicely denies>reports_no history>background which>that does>did"""
)
ADDITIONS = "the also then now very still quite currently".split()
FACTS = pairs(
    """no> not> left>right right>left without>with negative>positive mg>mcg aspirin>warfarin
    lidocaine>bupivacaine bilateral>left"""
)


def other_fact(text, _other, _turn):
    if re.fullmatch(r"\d{1,3}", text):
        return {"5": "15", "15": "50", "50": "15", "30": "13", "40": "14"}.get(text, str(int(text) + 10))
    return FACTS.get(text.lower())


# From a word, another from elsewhere and a count, the text that takes the word's place, or None.
EDITS = {
    "rewordings": (3, lambda text, other, turn: REWORDINGS.get(text)),
    "unrelated words": (20, lambda text, other, turn: other if other.lower() != text.lower() else None),
    "added words": (20, lambda text, other, turn: f"{ADDITIONS[turn % len(ADDITIONS)]} {text}"),
    "deletions": (20, lambda text, other, turn: ""),
    "changed facts": (1, other_fact),
}


def document_for(formatted):
    document = Document()
    take_draft(document, formatted)
    return document


def edited(formatted, truth, every, edit):
    """A document with this edit at words that were heard right, well apart, and their passages' indices."""
    document, said, chosen = document_for(formatted), f" {' '.join(truth.split())} ", []
    spots = [spot for spot in ReportPage(document).spots(0, len(document.text)) if spot.passage.words]
    words = [spot.passage.text for spot in spots if spot.passage.text.isalpha()]
    for at in range(len(spots) - 2, 0, -every):
        spot, word = spots[at], spots[at].passage.text.partition(" ")[0]
        around = " ".join(other.passage.spoken for other in spots[at - 1 : at + 2])
        new = edit(word, words[7 * at % len(words)], at) if word.isalnum() else None
        if new is not None and f" {around} " in said and (not chosen or chosen[-1] - spot.number > 3):
            document.replace(spot.start, spot.start + len(word), new)
            chosen.append(spot.number)
    return document, chosen


def measure(cases, show=False):
    """Each case is a formatted draft, its emissions, its finished report and its truth."""
    drafted, derived, counts = Counts(), Counts(), Counter()
    known = EditorVocabulary(known_words(), frozenset())
    for formatted, emissions, report, truth in cases:
        fit, document = partial(alignment_scores, emissions), document_for(formatted)
        correct_to(document, report.strip())
        truth_builder = TruthBuilder(document, fit)
        drafted += count(literal_words(truth), literal_words(formatted.draft.text))
        derived += count(literal_words(truth), literal_words(truth_builder.truth.text))
        alarms = {
            "facts": [*against_the_audio(truth_builder)],
            "spelling": [*typed_misspellings(truth_builder, known)],
        }
        counts.update({kind: len(items) for kind, items in alarms.items()}, clean=not any(alarms.values()))
        for item in (*alarms["facts"], *alarms["spelling"]) if show else ():
            print(f"{document.text[max(0, item.start - 25) : item.end + 25]!r}: {item.why}")
        for name, (every, edit) in EDITS.items():
            document, chosen = edited(formatted, truth, every, edit)
            truth_builder = TruthBuilder(document, fit)
            pieces, drafts = truth_builder.truth.pieces, document.timeline.pieces
            listed = (
                [item.time for item in against_the_audio(truth_builder)] if name == "changed facts" else []
            )
            for index in chosen:
                passage = document.timeline[index]
                counts["listed"] += any(passage.start - 1 <= time <= passage.end for time in listed)
                near = slice(index - 1, index + 2)
                counts[name] += 1
                counts[name, "taken"] += "".join(pieces[near]).split() != "".join(drafts[near]).split()
    print(f"{derived.words} words: draft {drafted.wer:.2%} WER, derived truth {derived.wer:.2%} WER")
    print("  Taken in:", ", ".join(f"{counts[n, 'taken'] / counts[n]:.1%} of {counts[n]} {n}" for n in EDITS))
    print(
        f"  Finish lists {counts['listed'] / counts['changed facts']:.1%} of the changed facts. In the "
        f"finished reports it lists {counts['facts']} facts and {counts['spelling']} spellings; "
        f"{counts['clean']} of {len(cases)} have neither"
    )


def tune(cases):
    measure(cases, show=True)
    for name, default in asdict(verbalizer.Margins()).items():
        for value in (default / 1.25, default * 1.25):
            print(f"{name} {value:.1f}:", end=" ")
            with patch.object(verbalizer, "Margins", partial(verbalizer.Margins, **{name: value})):
                measure(cases)


def cases_of(name):
    recognizer = recognizer_for(setups()["reports"])
    style = load_style(learn(map(read_text, text_files([SHARED / "reports"]))))
    for sample in samples(name):
        formatted = format_draft(recognizer.draft(sample.emissions), style)
        yield formatted, sample.first_pass, read_text(sample.audio.with_suffix(".final.txt")), sample.truth


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", default="test", choices=["test", "history"])
    parser.add_argument("--tune", action="store_true", help="try other margins, on the history dictations")
    parser.add_argument("--cases", type=Path)
    options = parser.parse_args()
    if options.cases and options.cases.exists():
        cases = pickle.loads(options.cases.read_bytes())
    else:
        cases = list(cases_of("history" if options.tune else options.set))
    if options.cases:
        options.cases.write_bytes(pickle.dumps(cases))
    (tune if options.tune else measure)(cases)


if __name__ == "__main__":
    main()
