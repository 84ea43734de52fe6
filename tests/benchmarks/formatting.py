"""Compares drafted reports with the finished ones: edits per 100 words, and the F1 of each kind of mark.

python -m tests.benchmarks.formatting [--set history] [--starter] [--first-pass] [--speed]
"""

import argparse
import difflib
import importlib
import re
import time
from collections import Counter
from dataclasses import replace
from datetime import date
from tempfile import TemporaryDirectory

from engine.draft import Word
from engine.office.style import office_style
from engine.recognition.recognizer import recognizer_for
from engine.report.formatter import format_words, typed_words
from engine.report.writing import report_text
from engine.text.files import read_text, text_files
from engine.text.spoken import spoken_lines
from engine.workspace.store import Workspace
from tests.benchmarks.shared_data import CACHE, SHARED, samples, setups

scorer = importlib.import_module("edits")  # Beside the fair scorer, which `shared_data` has found.

SPEAK_PUNCTUATION = {"cardiology", "orthopedics", "radiology"}
INTERVIEWS = {"test": "interviews", "history": "interviews-history"}
ABBREVIATION = re.compile(r"(?:Dr|Mrs?|Ms|vs|No|q|#?\d\d?)\.|(?:[a-z]\.)+(?:[\d-]+h\.)?")
FILLER = re.compile(r"(?:u[hm]+|ah|hmm)\W*", re.IGNORECASE)
KINDS = ("sentence ends", "commas", "questions", "headings")


def final_of(sample):
    """The finished report, or an interview as its transcribers punctuated it."""
    paths = (sample.audio.with_suffix(f".{kind}.txt") for kind in ("final", "punctuated", "truth"))
    return read_text(next(path for path in paths if path.exists()))


def is_silent(sample):
    return sample.audio.parent.name not in SPEAK_PUNCTUATION


def landmarks(text):
    """A text's runs of letters or digits, and for each kind of mark, the runs that it follows.

    A heading is a range. Fillers are left out, and a sentence that ends on one ends before it.
    """
    atoms, marks = [], {kind: set() for kind in KINDS}
    for line in text.splitlines():
        chunks, start = line.split(), len(atoms)
        for at, chunk in enumerate(chunks):
            filler = FILLER.fullmatch(chunk)
            atoms += [] if filler else re.findall(r"[a-z]+|\d+", chunk.lower())
            last = at + 1 == len(chunks)
            item = at == 0 and not last and re.fullmatch(r"#?\d+\.", chunk)
            inner = ABBREVIATION.fullmatch(chunk) and not chunk[0].isdigit()
            if chunk.endswith(":"):
                if 0 < len(atoms) - start <= 8:
                    marks["headings"].add((start, len(atoms) - 1))
                start = len(atoms)
            elif last or (re.search(r"[.?!][\")]?$", chunk) and not inner):
                for kind in () if item else ("sentence ends", "questions")[: 1 + ("?" in chunk)]:
                    marks[kind].add((len(atoms) - 1,))
                start = len(atoms)
            elif chunk.endswith(",") and not filler:
                marks["commas"].add((len(atoms) - 1,))
    return atoms, marks


def matched_places(ours, theirs):
    """Where words differ, the last of ours stands for the last of theirs."""
    places = {}
    for tag, i, j, k, m in difflib.SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes():
        if tag in ("equal", "replace"):
            places |= dict(zip(range(j - 1, i - 1, -1), range(m - 1, k - 1, -1), strict=False))
    return places


def tally(report, final):
    counts = Counter(dict(zip(("edits", "words"), scorer.edits(final, report), strict=True)))
    (our_atoms, ours), (their_atoms, theirs) = landmarks(report), landmarks(final)
    place = matched_places(our_atoms, their_atoms)
    for kind in KINDS:
        counts[kind, "right"] = len({tuple(map(place.get, mark)) for mark in ours[kind]} & theirs[kind])
        counts[kind, "made"], counts[kind, "wanted"] = len(ours[kind]), len(theirs[kind])
    return counts


def print_row(title, reports):
    """`reports` has the drafted text of each sample."""
    counts = sum((tally(report, final_of(sample)) for sample, report in reports.items()), Counter())
    scores = [
        f"{kind} {2 * counts[kind, 'right'] / (counts[kind, 'made'] + counts[kind, 'wanted']):.3f}"
        if counts[kind, "wanted"] > 5
        else f"{kind} {counts[kind, 'made']} made for {counts[kind, 'wanted']}"
        for kind in KINDS
    ]
    edits = f"{100 * counts['edits'] / counts['words']:.2f} edits per 100 of {counts['words']:,} words"
    print(f"{title}: {edits}; F1 of", ", ".join(scores))


def true_words(sample, heard):
    """The truth's words with the draft's times and voice. Words that the draft missed fill the gaps."""
    words, said = [], [word.text for word in typed_words(" ".join(sample.truth.split()))]
    matcher = difflib.SequenceMatcher(None, said, [word.text for word in heard], autojunk=False)
    for _, i, j, k, m in matcher.get_opcodes():
        for step in range(j - i):
            if j - i == m - k:
                like = heard[k + step]
                start, end, voice = like.start, like.end, like.punctuation
            else:
                first = heard[k].start if m > k else words[-1].end if words else 0.0
                length = (heard[m - 1].end - first) / (j - i) if m > k else 0.0
                start, end = first + step * length, first + (step + 1) * length
                voice = heard[m - 1].punctuation if m > k and i + step + 1 == j else None
            words.append(Word(said[i + step], start, end, punctuation=voice))
    return words


def add_reports(workspace, doctor, paths):
    workspace.reports.add(doctor, [(path.stem, date.today(), read_text(path)) for path in paths])


def cpu_seconds(work):
    start = time.process_time()
    return work(), time.process_time() - start


def print_speed(style):
    said = "".join(
        spoken_lines(read_text(path)) for path in text_files([SHARED / "reports/medicine"])
    ).split()
    for size in (5000, 50_000):
        words = typed_words(" ".join(said[:size]))
        best = min(cpu_seconds(lambda: format_words(words, style))[1] for _ in range(3))  # noqa: B023
        print(f"formatting {size:,} words: {best * 1000:.0f} ms")


def measure(options, workspace):
    for folder in () if options.starter else sorted((SHARED / "reports").iterdir()):
        add_reports(workspace, folder.name, text_files([folder]))
    office, seconds = cpu_seconds(lambda: office_style(workspace))
    print(f"learning the office's style: {seconds:.1f} s of processor time")
    if options.speed:
        print_speed(office)

    recognizer = recognizer_for(setups()["starter" if options.starter else "reports"])
    dictations, interviews = samples(options.set), samples(INTERVIEWS[options.set])
    drafts = {sample: recognizer.draft(sample.emissions).words for sample in dictations + interviews}
    if options.first_pass:
        drafts = {key: [replace(word, punctuation=None) for word in words] for key, words in drafts.items()}
    truths = {sample: true_words(sample, drafts[sample]) for sample in dictations}
    silent = list(filter(is_silent, dictations))

    def row(title, chosen, words=drafts, by_doctor=False):
        styles = {
            each: office_style(workspace, each.audio.parent.name) if by_doctor else office for each in chosen
        }
        print_row(title, {each: report_text(format_words(words[each], styles[each])) for each in chosen})

    row("from audio, in the office's style", dictations)
    row("  the doctors who speak no punctuation", silent)
    row("from the true words", dictations, truths)
    row("  the doctors who speak no punctuation", silent, truths)
    row("interviews, from audio", interviews)
    if not options.starter:
        row("from audio, each doctor's reports under their name", dictations, by_doctor=True)
    if options.set == "test":
        for folder in sorted((SHARED / "dictations/history").iterdir()):
            add_reports(workspace, folder.name, sorted(folder.glob("*.final.txt")))
        row("from audio, with each doctor's history imported too", dictations, by_doctor=True)
        row("  the doctors who speak no punctuation", silent, by_doctor=True)
    paths = {sample: CACHE / "whisper-drafts" / f"{sample.audio.stem}.txt" for sample in silent}
    if all(path.exists() for path in paths.values()):
        whisper = {sample: read_text(path) for sample, path in paths.items()}
        print_row("Whisper large-v3-turbo, the doctors who speak no punctuation", whisper)
    else:
        print("Whisper: no drafts are cached; tests.benchmarks.recognition makes them with --whisper-wer")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", default="test", choices=list(INTERVIEWS))
    parser.add_argument("--starter", action="store_true", help="without the office's reports")
    parser.add_argument("--first-pass", action="store_true", help="without the transducer's punctuation")
    parser.add_argument("--speed", action="store_true", help="time the formatter too")
    with TemporaryDirectory() as folder, Workspace(folder) as workspace:
        measure(parser.parse_args(), workspace)


if __name__ == "__main__":
    main()
