"""Compares formatted truth files with their written reports.

python -m tests.benchmarks.formatting [--set history] [--starter] [--errors]
"""

import argparse
import difflib
import re
import time
from collections import Counter

from engine.draft import Word
from engine.recognition.config import DecodingConfig
from engine.recognition.recognizer import recognizer_for
from engine.report.formatter import format_words, typed_words
from engine.report.knowledge import Knowledge
from engine.report.safety import unsafe_forms
from engine.report.style import load_style
from engine.report.training import learn
from engine.report.writing import report_text
from engine.text.files import read_text, text_files
from engine.text.spoken import spoken_lines
from engine.text.word_sets import ONES, TENS
from tests.benchmarks.shared_data import SHARED, Sample

SPEAK_PUNCTUATION = {"cardiology", "orthopedics", "radiology"}
NUMBER_WORDS = {word: value for value, word in [*enumerate(ONES), *TENS.items()]}
ABBREVIATION = re.compile(r"(?:Dr|Mrs?|Ms|vs|No|q|#?\d\d?)\.|(?:[a-z]\.)+(?:[\d-]+h\.)?")


def pairs(ours, theirs):
    blocks = difflib.SequenceMatcher(None, ours, theirs, autojunk=False).get_matching_blocks()
    return [(block.a + step, block.b + step) for block in blocks for step in range(block.size)]


def bare(word):
    return word.strip('.,:;?!()"')


def landmarks(text):
    """A report's runs of letters or digits, the last of each sentence, and each heading's range."""
    atoms, ends, headings = [], set(), set()
    for line in text.splitlines():
        chunks, start = line.split(), len(atoms)
        for at, chunk in enumerate(chunks):
            atoms += re.findall(r"[a-z]+|\d+", chunk.lower())
            last = at + 1 == len(chunks)
            item = at == 0 and not last and re.fullmatch(r"#?\d+\.", chunk)
            inner = ABBREVIATION.fullmatch(chunk) and not chunk[0].isdigit()
            if chunk.endswith(":"):
                if 0 < len(atoms) - start <= 8:
                    headings.add((start, len(atoms) - 1))
                start = len(atoms)
            elif last or (re.search(r"[.?!][\")]?$", chunk) and not inner):
                if not item:
                    ends.add(len(atoms) - 1)
                start = len(atoms)
    return atoms, ends, headings


def values(text):
    """Numbers in order, whether in digits or in words."""
    found = re.findall(r"\d{1,3}(?:,\d{3})+|(?:\d+|(?<!\w))\.\d+|\d+|[a-z]+", text.lower())
    return [
        float(NUMBER_WORDS[item] if item.isalpha() else item.replace(",", ""))
        for item in found
        if not item.isalpha() or item in NUMBER_WORDS
    ]


def tally(spans, final, counts, errors):
    report = report_text(spans)
    for unsafe in reversed(unsafe_forms(final)):
        if final[unsafe.start : unsafe.end].lower().replace(".", "") == "qd":
            final = f"{final[: unsafe.start]}daily{final[unsafe.end :]}"
    ours, theirs = ([word for word in text.split() if bare(word)] for text in (report, final))
    counts["words"] += len(theirs)
    counts["identical"] += len(pairs(list(map(bare, ours)), list(map(bare, theirs))))
    counts["with punctuation"] += len(pairs(ours, theirs))
    counts["must-check"] += sum(bool(span.check) for span in spans)
    counts["values"] += len(values(final))
    counts["values changed"] += len(values(final)) - len(pairs(values(report), values(final)))
    (our_atoms, *our_marks), (their_atoms, *their_marks) = landmarks(report), landmarks(final)
    place = matched_places(our_atoms, their_atoms)
    found = {place.get(end) for end in our_marks[0]}, {tuple(map(place.get, span)) for span in our_marks[1]}
    for name, moved, made, wanted in zip(("ends", "headings"), found, our_marks, their_marks, strict=True):
        counts[f"{name} right"] += len(moved & wanted)
        counts[f"{name} both"] += len(made) + len(wanted)
    for kind, reduce in (
        ("word", lambda words: list(map(bare, words))),
        ("value", lambda w: values(" ".join(w))),
    ):
        a, b = reduce(ours), reduce(theirs)
        for tag, i, j, k, m in difflib.SequenceMatcher(None, a, b, autojunk=False).get_opcodes():
            if tag != "equal":
                errors.append(f"{kind}: {' '.join(map(str, a[i:j]))} | {' '.join(map(str, b[k:m]))}")


def matched_places(ours, theirs):
    """Where words differ, the last of ours stands for the last of theirs."""
    places = {}
    for tag, i, j, k, m in difflib.SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes():
        if tag in ("equal", "replace"):
            places |= dict(zip(range(j - 1, i - 1, -1), range(m - 1, k - 1, -1), strict=False))
    return places


def timed(truth, draft):
    """The truth's words with the times of the draft's; words that the draft missed fill the gaps."""
    heard = [word.text for word in draft.words]
    words, said = [], [word.text for word in truth]
    for _, i, j, k, m in difflib.SequenceMatcher(None, said, heard, autojunk=False).get_opcodes():
        for step in range(j - i):
            if j - i == m - k:
                start, end = draft.words[k + step].start, draft.words[k + step].end
            else:
                first = draft.words[k].start if m > k else words[-1].end if words else 0.0
                length = (draft.words[m - 1].end - first) / (j - i) if m > k else 0.0
                start, end = first + step * length, first + (step + 1) * length
            words.append(Word(said[i + step], start, end))
    return words


def draft_of(truth_path):
    audio = truth_path.with_name(truth_path.name.replace(".truth.txt", ".wav"))
    return recognizer_for(DecodingConfig()).draft(Sample(audio).emissions)


def report_row(title, cases, style, show_errors):
    counts, errors = Counter(), []
    for words, final in cases:
        tally(format_words(words, style), final, counts, errors)
    shares = [f"{name} {counts[name] / counts['words']:.1%}" for name in ("identical", "with punctuation")]
    scores = [
        f"{name} F1 {2 * counts[f'{name} right'] / counts[f'{name} both']:.3f}"
        for name in ("ends", "headings")
    ]
    changed = f"values changed {counts['values changed']}/{counts['values']}"
    print(
        f"{title}: {counts['words']} words",
        *shares,
        *scores,
        changed,
        f"marks {counts['must-check']}",
        sep=", ",
    )
    if show_errors:
        print(*(f"  {count} {error}" for error, count in Counter(errors).most_common()), sep="\n")


def cpu_seconds(work):
    start = time.process_time()
    return work(), time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", default="test", choices=["test", "history"])
    parser.add_argument("--starter", action="store_true", help="without the office's reports")
    parser.add_argument("--errors", action="store_true", help="list what differs")
    options = parser.parse_args()

    reports = [read_text(path) for path in text_files([SHARED / "reports"])]
    said, seconds = cpu_seconds(lambda: "".join(map(spoken_lines, reports)).split())
    print(f"spoken form of {len(said):,} words: {seconds:.2f} s of processor time")
    stored, seconds = cpu_seconds(lambda: learn([] if options.starter else reports).to_bytes())
    style, loading = cpu_seconds(lambda: load_style(Knowledge.from_bytes(stored)))
    print(f"learning: {seconds:.1f} s; {len(stored) / 1e6:.1f} MB, loaded in {loading * 1000:.0f} ms")
    for size in (5000, 50_000):
        words = typed_words(" ".join(said[:size]))
        best = min(cpu_seconds(lambda: format_words(words, style))[1] for _ in range(3))  # noqa: B023
        print(f"formatting {size:,} words: {best * 1000:.0f} ms")

    paths = sorted((SHARED / "dictations" / options.set).glob("*/*.truth.txt"))
    truths = {path: typed_words(" ".join(read_text(path).split())) for path in paths}
    finals = {path: read_text(str(path).replace(".truth.", ".final.")) for path in paths}
    silent = [path for path in paths if path.parent.name not in SPEAK_PUNCTUATION]
    report_row("all doctors", [(truths[path], finals[path]) for path in paths], style, options.errors)
    report_row("no spoken punctuation", [(truths[path], finals[path]) for path in silent], style, False)
    cases = [(timed(truths[path], draft_of(path)), finals[path]) for path in silent]
    report_row("the same, with pauses", cases, style, False)


if __name__ == "__main__":
    main()
