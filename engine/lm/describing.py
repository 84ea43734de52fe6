"""Models and measures in words, for the terminal and the window."""

from engine.lm.measures import Measures
from engine.lm.recipe import ModelInfo

_SMOOTHING = {"kneser-ney": "Kneser-Ney", "katz": "Katz", "witten-bell": "Witten-Bell"}
_KINDS = {"classes": "class model", "mixture": "mixture", "imported": "from ARPA"}
_NORMALIZATION = {
    "fold_case": "lower case",
    "strip_diacritics": "no diacritics",
    "split_compounds": "compounds split",
    "split_contractions": "contractions split",
    "split_characters": "Chinese by character",
}


def kind_of(info: ModelInfo) -> str:
    parts = f"{info.order}-gram", _SMOOTHING.get(info.smoothing), _KINDS.get(info.kind)
    return ", ".join(filter(None, parts))


def megabytes(size: int) -> str:
    return f"{size / 1e6:,.{2 if size < 1e6 else 1}f} MB"


def model_facts(info: ModelInfo, size: int) -> dict[str, str]:
    facts = {
        "Kind": kind_of(info),
        "Size": megabytes(size),
        "Vocabulary": f"{info.vocabulary:,} words",
        "N-grams by order": " / ".join(f"{count:,}" for count in info.counts),
        "Normalization": ", ".join(
            text for name, text in _NORMALIZATION.items() if vars(info.normalization)[name]
        ),
        "Weights": ", ".join(f"{weight:.3f}" for weight in info.weights),
        "Classes": ", ".join(info.classes),
    }
    if info.training_words:
        documents = len(info.fingerprints)
        facts["Trained on"] = (
            f"{info.training_words:,} words in {documents:,} document{'s' * (documents != 1)}"
        )
    if info.build_seconds:
        facts["Build time"] = f"{info.build_seconds:.1f} s"
    return {name: fact for name, fact in facts.items() if fact}


def series_rows(info: ModelInfo) -> list[tuple[str, str, str, str]]:
    """For each step: what changed, the coverage, the perplexity, and a mark on the one chosen."""
    rows, before = [], set(info.series[0].classes if info.series else ())
    for step in info.series:
        change = "".join(f"+ {tag} as words" for tag in before - set(step.classes)) or "All as classes"
        before = set(step.classes)
        rows.append(
            (
                change,
                f"{step.coverage:.1%}",
                f"{step.perplexity:.1f}",
                "chosen" * (before == set(info.classes)),
            )
        )
    return rows


def fit_facts(measures: Measures) -> dict[str, str]:
    without = "without unknown words"
    hit_rates = ("n/a" if rate is None else f"{rate:.1%}" for rate in measures.hit_rates)
    return {
        "Text": f"{measures.words:,} words in {measures.sentences:,} sentences",
        "Unknown words": f"{measures.oov_words:,} ({measures.oov_rate:.2%})",
        "Perplexity": f"{measures.perplexity:.6g} ({measures.perplexity_without_oov:.6g} {without})",
        "Total log10": f"{measures.log10:.2f} ({measures.log10_without_oov:.2f} {without})",
        "Entropy": f"{measures.entropy:.3f} bits a word",
        "Hit rate by order": " / ".join(hit_rates),
        "Coverage": f"{measures.coverage:.1%}",
    }


def flattery(measures: Measures) -> str:
    """A warning if the model has seen the text, else nothing."""
    count = measures.documents_trained_on
    warning = f"The model was trained on {count:,} of these documents, so these figures flatter it."
    return warning if count else ""
