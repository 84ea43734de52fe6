"""The punctuation and commands that doctors speak."""

from enum import Enum, auto

from engine.text.word_sets import word_set


class Command(Enum):
    """A spoken instruction that is carried out and not written."""

    NEXT_NUMBER = auto()
    SCRATCH = auto()
    END = auto()


# Where several give the same mark, the usual one comes first.
MARKS: dict[tuple[str, ...], str] = {
    ("period",): ".",
    ("full", "stop"): ".",
    ("comma",): ",",
    ("colon",): ":",
    ("semicolon",): ";",
    ("semi", "colon"): ";",
    ("question", "mark"): "?",
    ("exclamation", "point"): "!",
    ("exclamation", "mark"): "!",
    ("new", "paragraph"): "\n\n",
    ("next", "paragraph"): "\n\n",
    ("paragraph",): "\n\n",
    ("new", "line"): "\n",
    ("next", "line"): "\n",
    ("newline",): "\n",
    ("open", "paren"): "(",
    ("open", "parenthesis"): "(",
    ("open", "parentheses"): "(",
    ("open", "bracket"): "(",
    ("open", "brackets"): "(",
    ("close", "paren"): ")",
    ("close", "parenthesis"): ")",
    ("close", "parentheses"): ")",
    ("close", "bracket"): ")",
    ("close", "brackets"): ")",
    ("quote",): "“",
    ("open", "quote"): "“",
    ("unquote",): "”",
    ("close", "quote"): "”",
    ("end", "quote"): "”",
    ("hyphen",): "-",
    ("dash",): "-",
    ("slash",): "/",
}

COMMANDS: dict[tuple[str, ...], Command] = {
    ("next", "number"): Command.NEXT_NUMBER,
    ("number", "next"): Command.NEXT_NUMBER,
    ("scratch", "that"): Command.SCRATCH,
    ("strike", "that"): Command.SCRATCH,
    ("delete", "that"): Command.SCRATCH,
    ("end", "of", "dictation"): Command.END,
    ("end", "dictation"): Command.END,
}

LINE_BREAKS = ("\n", "\n\n")
PUNCTUATION = tuple(".,:;?!")
SENTENCE_MARKS = frozenset({".", "?", "!", *LINE_BREAKS})

# Marks that are ordinary words too, and the neighbours that show it.
_WORD_AFTER = {
    "colon": "the a his her of sigmoid transverse ascending descending distal proximal entire right left "
    "redundant rectosigmoid spastic for with and or whole remaining mid metastatic had has normal",
    "period": "a the this that her his last first menstrual postoperative postop perioperative recovery time "
    "short long brief prolonged extended same waiting neonatal newborn postpartum postictal refractory "
    "observation trial washout latency incubation missed next no",
    "paragraph": "a the this that above previous first second third last final separate own",
    "quote": "a the to",
    "dash": "a the mrs missus",
    "slash": "a the",
    "new line": "a the his her",
    "next line": "a the",
}
_WORD_BEFORE = {
    "colon": "adenocarcinoma cancer cancers polyp polyps resection carcinoma mass wall tumor was is were "
    "and surgery",
    "period": "of was is since",
    "paragraph": "",
    "quote": "",
    "dash": "diet",
    "slash": "wound wounds",
    "new line": "was is placed inserted",
    "next line": "was is",
}
WORD_AFTER = {mark: word_set(words) for mark, words in _WORD_AFTER.items()}
WORD_BEFORE = {mark: word_set(words) for mark, words in _WORD_BEFORE.items()}


def is_plain_word(previous: str, word: str, following: str) -> bool:
    """Whether its neighbours show that "colon", "period" and the like are meant as words."""
    return word in WORD_AFTER and (previous in WORD_AFTER[word] or following in WORD_BEFORE[word])


def names_of(mark: str) -> list[str]:
    return [" ".join(words) for words, written in MARKS.items() if written == mark]
