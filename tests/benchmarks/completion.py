"""How many letters it takes before a misrecognized word is offered, and how the alternatives are ordered.

python -m tests.benchmarks.completion [--set history] [--tune]
"""

import argparse
import difflib
import re
import time

import numpy as np

from engine.document.document import Document
from engine.document.merging import format_draft, take_draft
from engine.document.pages import TimedReport
from engine.document.truth import TruthBuilder
from engine.document.verbatim import VerbatimPage
from engine.office import suggestions
from engine.office.suggestions import Suggester, question_at
from engine.recognition import completion
from engine.recognition.completion import WordRanker
from engine.recognition.recognizer import recognizer_for
from engine.report.style import load_style
from engine.text.files import read_text
from tests.benchmarks.shared_data import samples, setups

SHORTEST = 5  # Letters. A shorter word is as quickly typed.
WORD = re.compile(r"[\w']+")


def document_for(draft, style):
    take_draft(document := Document(), format_draft(draft, style))
    return document


def mistakes(text, final):
    """Each place where the draft has up to three other words for one or more of the report's."""
    ours, theirs = list(WORD.finditer(text)), WORD.findall(final.lower())
    matcher = difflib.SequenceMatcher(None, [word[0].lower() for word in ours], theirs, autojunk=False)
    for tag, i, j, k, m in matcher.get_opcodes():
        if tag == "replace" and j - i <= 3 and m - k == 1:
            yield ours[i].span(), ours[j - 1].end(), theirs[k]


def letters_taken(suggester, report, span, wanted, costs):
    """Until it is the first completion, and until it is among them. Only the first wrong word is selected."""
    first = shown = len(wanted)
    for count in range(1, len(wanted)):
        report.replace(*span, wanted[:count])
        began = time.thread_time()
        question = question_at(report, span[0] + count)
        found = [each.text.strip().lower() for each in suggester.completions(question)] if question else []
        costs.append(time.thread_time() - began)
        report.document.undo()
        shown = min(shown, count) if wanted in found else shown
        if wanted in found[:1]:
            return count, shown, len(wanted)
    return first, shown, len(wanted)


def alternative_ranks(suggester, report, verbatim, span, wanted):
    """The right alternative's place in the draft's order and in the editor's, if it is among several."""
    spots = [spot for spot in report.spots(span[0], span[0]) if spot.end > span[0]]
    others = list(
        dict.fromkeys(o for spot in spots for word in spot.passage.words for o in word.alternatives)
    )
    orders = others, [other for other, _ in suggestions.alternatives_for(report, verbatim, spots, suggester)]
    texts = [[other.text for other in order] for order in orders]
    return [order.index(wanted) for order in texts] if len(others) > 1 and wanted in texts[1] else None


def measure(cases):
    letters, ranks, costs = [], [], []
    for suggester, report, verbatim, final in cases:
        for span, _, wanted in mistakes(report.text, final):
            ranks += filter(None, [alternative_ranks(suggester, report, verbatim, span, wanted)])
            if wanted.isalpha() and len(wanted) >= SHORTEST:
                letters.append(letters_taken(suggester, report, span, wanted, costs))
    first, shown, length = np.array(letters).T
    drafted, ordered = (np.array(ranks) == 0).mean(axis=0)
    median, worst = 1000 * np.percentile(costs, (50, 99))
    print(
        f"{len(letters)} words of {length.mean():.1f} letters: first after {first.mean():.2f} letters",
        f"({', '.join(f'{np.mean(first <= count):.0%} by {count}' for count in (1, 2, 3))}),",
        f"shown after {shown.mean():.2f}; {median:.0f} ms of processor time, 99th percentile {worst:.0f} ms;",
        f"{ordered:.0%} of {len(ranks)} lists of alternatives begin with the right one,",
        f"as drafted {drafted:.0%}",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", default="history", choices=["history", "test"])
    parser.add_argument("--tune", action="store_true", help="try other weights")
    options = parser.parse_args()
    config, style, cases = setups()["reports"], load_style(), []
    for sample in samples(options.set):
        builder = TruthBuilder(document_for(recognizer_for(config).draft(sample.emissions), style))
        pages = TimedReport(builder), VerbatimPage(builder, lambda: style)
        final = read_text(sample.audio.with_suffix(".final.txt"))
        cases.append((Suggester(WordRanker(config, sample.emissions), style, {}), *pages, final))
    measure(cases)
    trials = (
        (completion, "SOUND_WEIGHT", (1e-6, 0.3, 0.8)),
        (completion, "EVERYDAY_WEIGHT", (0.2, 0.7)),
        (completion, "REPLACING_COST", (4.0,)),
        (completion, "MISSING_COST", (12.0,)),
        (completion, "OWN_SHARE", (3e-3,)),
        (suggestions, "DRAFT_WEIGHT", (0.0, 3.0)),
    )
    for module, name, values in trials if options.tune else ():
        default = getattr(module, name)
        for value in values:
            setattr(module, name, value)
            print(f"{name} {value}:", end=" ")
            measure(cases)
        setattr(module, name, default)


if __name__ == "__main__":
    main()
