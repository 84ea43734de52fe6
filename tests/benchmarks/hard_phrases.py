"""Scores the formatter on hard spoken phrases, each with a pattern that a right written form matches.

python -m tests.benchmarks.hard_phrases [FILE...] [--office] [--errors]

The files under phrases/ are model-written. A phrase that misses its pattern and has no mark counts as
a changed value if it lacks a number that the pattern demands, or if the pattern demands none.
"""

import argparse
import re
from collections import Counter
from pathlib import Path

from engine.report.formatter import format_words, typed_words
from engine.report.style import Style, load_style
from engine.report.training import learn
from engine.report.writing import report_text
from engine.text.files import read_text, text_files
from tests.benchmarks.shared_data import SHARED

OWN = sorted((Path(__file__).parent / "phrases").glob("*.tsv"))


def phrases(path: Path) -> list[list[str]]:
    """Each one's kind, spoken words and pattern."""
    return [line.split("\t") for line in path.read_text("utf-8").splitlines()[1:]]


def numbers(text: str) -> set[str]:
    return set(re.findall(r"\d+(?:\.\d+)?", text))


def keeps_values(report: str, pattern: str) -> bool:
    demanded = numbers(re.sub(r"\\(?=\.)|,\??(?=\d{3})|\{[\d,]+\}", "", pattern))
    return bool(demanded) and demanded <= numbers(re.sub(r",(?=\d{3})", "", report))


def score(path: Path, style: Style, show_errors: bool) -> None:
    counts: Counter[str] = Counter()
    missed: Counter[str] = Counter()
    for kind, spoken, pattern in phrases(path):
        spans = format_words(typed_words(spoken), style)
        report, marked = report_text(spans), any(span.check for span in spans)
        if re.search(pattern, report):
            verdict = "right, marked" if marked else "right"
        else:
            unmarked = "wrong form" if keeps_values(report, pattern) else "changed with no mark"
            verdict = "wrong, marked" if marked else unmarked
            missed[kind] += 1
        counts[verdict] += 1
        if show_errors and verdict != "right":
            print(f"  {verdict} [{kind}] {spoken} -> {report!r}", "" if "right" in verdict else pattern)
    right, total = counts["right"] + counts["right, marked"], counts.total()
    print(
        f"{path.name}: {right} of {total} right ({right / total:.1%}),",
        f"{counts['right, marked']} of them marked;",
        *(f"{counts[name]} {name};" for name in ("wrong, marked", "wrong form", "changed with no mark")),
        "misses:",
        ", ".join(f"{kind} {count}" for kind, count in missed.most_common()) or "none",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=[SHARED / "cases" / "phrases.tsv", *OWN])
    parser.add_argument("--office", action="store_true", help="learn from the office's reports first")
    parser.add_argument("--errors", action="store_true", help="list what is wrong or marked")
    options = parser.parse_args()
    reports = map(read_text, text_files([SHARED / "reports"]))
    style = load_style(learn(reports) if options.office else None)
    for path in options.files:
        score(path, style, options.errors)


if __name__ == "__main__":
    main()
