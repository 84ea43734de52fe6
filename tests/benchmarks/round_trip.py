"""Says the sentences of written reports, formats them again, and counts the values that changed.

python -m tests.benchmarks.round_trip [--every 10] [--errors] [--marks]

The figures of the other reports are learned first. Nothing but digits and number words is compared.
"""

import argparse
import re
import time
from collections import Counter
from dataclasses import replace

from engine.report.doses import seen_figures
from engine.report.formatter import format_words, typed_words
from engine.report.style import load_style
from engine.report.training import starter_knowledge
from engine.report.writing import report_text
from engine.text.files import read_text, text_files
from engine.text.spoken import spoken_lines
from tests.benchmarks.shared_data import SHARED

SMALL = "zero one two three four five six seven eight nine ten eleven twelve".split()
WORDS = {word: value for value, word in enumerate(SMALL)}
WORDS |= {word: value for value, word in enumerate("I II III IV V VI VII VIII IX X XI XII".split(), 1)}
# Where the generator of speech may say a month's name, or where a number was written in words.
LEFT_OUT = re.compile(
    r"\d[/-]\d\d?[/-]\d\d|(?i:teen|[nrfxhe]ty\b|hundred|thousand|half|million)|\d(st|nd|rd|th)"
)


def values(text: str) -> list[float]:
    text = re.sub(r"(\d+)[- ]1/2", r"\1.5", text).replace(":00", "")
    found = re.findall(r"\d{1,3}(?:,\d{3})+|(?:\d+|(?<!\w))\.\d+|\d+|[A-Za-z]+", text)
    words = [WORDS.get(item, WORDS.get(item.lower())) if item.isalpha() else item for item in found]
    return [float(str(item).replace(",", "")) for item in words if item is not None]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=10, help="try one report in this many")
    parser.add_argument("--first", type=int, default=0, help="starting with this one")
    parser.add_argument("--errors", action="store_true", help="list the changes that have no mark")
    parser.add_argument("--marks", action="store_true", help="list the marks on right values")
    options = parser.parse_args()
    reports = sorted({read_text(path) for path in text_files([SHARED / "reports"])})
    tried = reports[options.first :: options.every]
    style = load_style(replace(starter_knowledge(), figures=seen_figures(set(reports) - set(tried))))
    sentences = {part for report in tried for part in re.split(r"\n|(?<=[a-z%\d]\.) +(?=[A-Z])", report)}
    counts: Counter[str] = Counter()
    reasons: Counter[str] = Counter()
    start = time.process_time()
    for sentence in sorted(sentences):
        sentence = re.sub(r"^\W*\d+[.)] ", "", sentence)
        if not re.search(r"\d", sentence) or LEFT_OUT.search(sentence):
            continue
        spans = format_words(typed_words(" ".join(spoken_lines(sentence).split())), style)
        marked = [span for span in spans if span.check and (span.other_forms or values(span.text))]
        same = values(report_text(spans)) == values(sentence)
        counts["values"] += len(values(sentence))
        counts[f"{'same' if same else 'changed'}, {'marked' if marked else 'no mark'}"] += 1
        if same:
            reasons.update(re.sub(r".* is not", "Not", span.check or "") for span in marked)
        if options.errors and not same and not marked:
            print(f"  {sentence}\n> {report_text(spans)}")
        for span in marked if options.marks and same else ():
            at = spans.index(span)
            print(
                f"  {report_text(spans[max(at - 4, 0) : at + 4])!r}",
                span.text,
                span.other_forms or span.check,
            )
    print("sentences:", dict(counts), f"in {time.process_time() - start:.1f} s of processor time")
    print("marks on right values:", dict(reasons))


if __name__ == "__main__":
    main()
