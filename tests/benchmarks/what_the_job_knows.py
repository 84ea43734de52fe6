"""What the patient's earlier report and repeated terms gain, and that they and word lists do no harm.

python -m tests.benchmarks.what_the_job_knows

No patient here has two visits, so the earlier report is the dictation's own with every dose changed, whole
or every other sentence of it. That is far more like the dictation than a real earlier report would be.
"""

import difflib
import re
from collections import Counter
from itertools import chain

from engine.draft import Term
from engine.recognition.clinical_risk import opposites_of
from engine.recognition.config import NO_HISTORY, DecodingConfig
from engine.recognition.known_terms import history_of
from engine.recognition.recognizer import recognizer_for
from engine.recognition.revising import revised
from engine.recognition.vocabulary import drug_names, everyday_share
from tests.benchmarks.judging import clinical_errors
from tests.benchmarks.meaning_changes import meaning_change
from tests.benchmarks.shared_data import reports_model, samples, wer

DOSE = re.compile(r"\b\d+(?= ?(?:mg|mcg|units|mEq)\b)")
HISTORY = samples("history")


def other_dose(found):
    """The one that sounds most like it, where there is one."""
    dose = int(found[0])
    if 13 <= dose <= 19:
        return str(dose % 10 * 10)
    return str(10 + dose // 10 if dose in range(30, 100, 10) else 2 * dose)


def earlier_visit(sample, step):
    report = DOSE.sub(other_dose, sample.audio.with_suffix(".final.txt").read_text("utf-8"))
    return history_of(["\n".join(re.split(r"(?<=\.)\s", report)[::step])])


def rival_terms():
    """For each drug that is said, the other that is spelled most like it; and each hyper- word's opposite."""
    said = {word for sample in HISTORY for word in sample.truth.split()}
    others = [drug for drug in sorted(drug_names() - said) if everyday_share(drug)]
    drugs = (word for word in sorted(said) if meaning_change(word, "") == "drug")
    alike = (
        [other for other in difflib.get_close_matches(drug, others, 3) if drug[:6] != other[:6]][:1]
        for drug in drugs
    )
    opposed = (opposites_of(word) for word in sorted(said) if word.startswith("hyp"))
    return tuple(Term(word) for word in dict.fromkeys(chain(*alike, *opposed)) if word not in said)


def show(name, drafts, listed=()):
    texts = [[word.text for result in results for word in result.words] for results in drafts]
    errors = (clinical_errors(sample.truth, own) for sample, own in zip(HISTORY, texts, strict=True))
    kinds = Counter(kind for kind, *_ in chain(*errors))
    planted = sum(Term(word) in listed for word in chain(*texts))
    rate = f"{wer(HISTORY, [' '.join(own) for own in texts]):.2f}%"
    print("", name, rate, kinds["number"], kinds["drug"], planted, "", sep=" | ", flush=True)


if __name__ == "__main__":
    print("| Drafted with | WER | Wrong figures | Wrong drugs | Listed rivals written |")
    recognizer = recognizer_for(DecodingConfig((reports_model(),)))
    searched = [list(recognizer.segment_results(sample.emissions)) for sample in HISTORY]
    show("the search alone", searched)
    for name, step in (("no earlier report", 0), ("half a report", 2), ("a whole report", 1)):
        histories = (earlier_visit(sample, step) if step else NO_HISTORY for sample in HISTORY)
        show(name, map(revised, searched, [recognizer.lexicon] * len(HISTORY), histories))
    terms = rival_terms()
    recognizer = recognizer_for(DecodingConfig((reports_model(),), terms))
    searched = [list(recognizer.segment_results(sample.emissions)) for sample in HISTORY]
    show(f"{len(terms)} rivals listed, the search alone", searched, terms)
    show(f"{len(terms)} rivals listed", (revised(own, recognizer.lexicon) for own in searched), terms)
