"""The columns that several studies' tables share, with their units and meanings."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from engine.evaluation.results import Column, Plot, Series, Table

DOCTOR = Column("Doctor")
ACCURACY, WER = Column("Accuracy", ".2%"), Column("Word error rate", ".2%")
OOV = Column("Unknown word rate", ".2%")
PERPLEXITY, KNOWN_PERPLEXITY = Column("Perplexity", ".1f"), Column("Perplexity of known words", ".1f")
PAIRS, TRIPLES = Column("Known pair rate", ".1%"), Column("Known triple rate", ".1%")
MEGABYTES, TRAINING_WORDS = Column("Model size (MB)", ".1f"), Column("Training words", ",")
SEARCH_SECONDS = Column("Search (seconds)", ".1f")
P = Column("p", ".3f")
CORRECTED_P, BEYOND_CHANCE = Column("p times the number of tests", ".3f"), Column("Beyond chance")

_OF_WORDS, _LOWER = "% of words said", "lower fits better"
_PERPLEXITY = "Perplexity is the number of words among which a model is, in effect, guessing at each step."
_HITS = (
    "The known pair and triple rates (bigram and trigram hit rates) are the shares of the two-word and "
    "three-word phrases said that a model has seen."
)
_UNITS = {
    **dict.fromkeys((ACCURACY, WER, OOV), _OF_WORDS),
    **dict.fromkeys((PERPLEXITY, KNOWN_PERPLEXITY), _LOWER),
    PAIRS: "% of two-word phrases said",
    TRIPLES: "% of three-word phrases said",
}
_MEANINGS = {
    WER: "The word error rate counts wrong, dropped and added words. Accuracy is 100% less that rate.",
    OOV: "The unknown word rate (OOV rate) is the share of words that a model has never seen.",
    **dict.fromkeys((PERPLEXITY, KNOWN_PERPLEXITY), _PERPLEXITY),
    **dict.fromkeys((PAIRS, TRIPLES), _HITS),
    CORRECTED_P: "p is how often chance alone would give such a result. Many tests give chance more tries, "
    "so a result is beyond chance only where p, times the number of tests of its question, is under 0.05.",
}


def axis(column: Column) -> Column:
    """With its unit."""
    return replace(column, name=f"{column.name} ({_UNITS[column]})") if column in _UNITS else column


def meanings(tables: Sequence[Table]) -> list[str]:
    """Of the terms that these tables use."""
    used = {column for table in tables for column in table.columns}
    return list(dict.fromkeys(meaning for column, meaning in _MEANINGS.items() if column in used))


def bar_plot(table: Table, rates: Sequence[Column]) -> Plot:
    """Some of a table's columns, with a group of bars for each row."""
    columns: dict[Column, Any] = dict(zip(table.columns, zip(*table.rows, strict=True), strict=True))
    series = [Series(rate.name, range(len(table.rows)), columns[rate], "bars") for rate in rates]
    y = axis(rates[0]) if len(rates) == 1 else Column("Rate (% of words)", rates[0].format)
    return Plot(table.title, table.columns[0], y, series, columns[table.columns[0]])
