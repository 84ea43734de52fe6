"""Tells marks and commands from ordinary words, and drops fillers."""

from collections.abc import Container, Sequence
from functools import partial
from itertools import pairwise

from engine.draft import FILLERS, Word
from engine.report.cues import FUNCTION_WORDS, NUMBER_WORDS, WORDS, Speech
from engine.report.number_words import SIZED, VALUES
from engine.report.pieces import Piece, PieceKind, Row, rewrite
from engine.report.style import Style
from engine.report.tokens import LONGEST_HEADING, key_of
from engine.text.marks import (
    COMMANDS,
    MARKS,
    PUNCTUATION,
    SENTENCE_MARKS,
    WORD_AFTER,
    WORD_BEFORE,
    Command,
    is_plain_word,
)
from engine.text.proper_nouns import word_class
from engine.text.word_sets import SIDES, TIME_UNITS, word_set

_NEXT_NUMBER = frozenset(said for said, command in COMMANDS.items() if command is Command.NEXT_NUMBER)
_STARTS = frozenset(said[0] for said in [*MARKS, *_NEXT_NUMBER])
_LONGEST = max(map(len, MARKS))
_BEFORE_A_NOUN_OR_VERB = word_set("a the not never will would may might can could")
_BEFORE_ADJECTIVES = word_set("a an every each his their")
_OF_TIME = word_set("during over throughout within")
_MODIFYING_NOUNS = word_set("light rest grace trial")
_QUESTION_WORDS = word_set("who what when where why how which whether")
_OF_THE_COLON = WORD_BEFORE["colon"] - FUNCTION_WORDS
_IN_A_CLAUSE = WORDS["subject"] | WORDS["auxiliary"]
_LONGEST_QUESTION = 25
_LONGEST_QUOTATION = 80

# After these, "colon" and "period" are words whatever the counts say.
_ALWAYS_WORDS = {
    "colon": word_set("the sigmoid transverse ascending descending rectosigmoid his her of"),
    "period": word_set("the menstrual"),
}
# No sentence begins with these.
_GOING_ON = word_set("of and or but which who where is was were are has had lasts lasted lasting began ended")
# A doctor who speaks all punctuation says a mark at least once in so many words.
_WORDS_PER_MARK = 30
# The odds on a word rise by up to this for a doctor who speaks fewer marks.
_UNSPOKEN_ODDS = {"period": 15.0, "colon": 300.0}
_CLEAR_ODDS = 5.0
_HARDLY = 0.1  # From a doctor who speaks marks less freely than this, none is clear.
_LIKELY_MARK, _LIKELY_WORD = 0.3, 3.0  # Neither is clear.


def spoken_pieces(words: Sequence[Word], style: Style) -> list[Piece]:
    """A piece for each word, mark and command."""
    pieces = []
    for at, word in enumerate(words):
        if word.text and not _is_filler(words, at):
            kind = PieceKind.MARK if word.text in PUNCTUATION else PieceKind.WORD
            if word.text.lstrip("+-")[:1].isdecimal():
                kind = PieceKind.NUMBER if word.text.replace(".", "", 1).isdecimal() else PieceKind.FIGURE
            pieces.append(Piece(word.text, at, at + 1, kind, pause=_pause_before(words, at)))
    speech = Speech(pieces)
    rules = [partial(rule, speech=speech) for rule in (_coma, _new_heading, _mark_or_command)]
    pieces = rewrite(pieces, rules, _STARTS)
    _settle_colons_and_periods(Row(pieces), style)
    _settle_question_marks(Row(pieces))
    return pieces


def _is_filler(words: Sequence[Word], at: int) -> bool:
    """The "ah" of "AH interval" is none."""
    return words[at].text in FILLERS and [word.text for word in words[at : at + 2]] != ["ah", "interval"]


def _pause_before(words: Sequence[Word], at: int) -> float:
    """The longest silence since the last word that was no filler."""
    pause = 0.0
    while at > 0:
        pause = max(pause, words[at].start - words[at - 1].end)
        at -= 1
        if words[at].text not in FILLERS:
            break
    return pause


def _either(name: str) -> str:
    return f'"{name.capitalize()}" may be a word or a punctuation mark here.'


def _coma(row: Row, at: int, speech: Speech) -> list[Piece] | None:
    if row.text(at) != "comma" or not speech.around("coma", at):
        return None
    piece = row.merged(at, at + 1, "coma", PieceKind.FIXED, 'This was recognized as "comma".')
    piece.other_forms = (",",)
    return [piece]


def _new_heading(row: Row, at: int, speech: Speech) -> list[Piece] | None:
    found = speech.at("new_heading", at)
    if not found or row.text(at - 1) in WORDS["determiner"] or row.text(found.end) in WORDS["preposition"]:
        return None
    return [row.merged(at, found.end, "\n", PieceKind.MARK)]


def _mark_or_command(row: Row, at: int, speech: Speech) -> list[Piece] | None:
    for end in range(at + _LONGEST, at, -1):
        said = tuple(row.texts(at, end))
        if len(said) != end - at or row.text(at) in _ALWAYS_WORDS:
            continue
        before, name, after = row.text(at - 1), " ".join(said), row.text(end)
        if len(said) > 1 and before in _BEFORE_A_NOUN_OR_VERB and name != "new paragraph":
            return None
        if said in _NEXT_NUMBER:
            if after in VALUES and row.holds(end + 1, end + 5, SIZED):
                return None  # "Next, number four oh Vicryl was used."
            return [row.merged(at, end, Command.NEXT_NUMBER.name, PieceKind.COMMAND)]
        if said in MARKS and not is_plain_word(before, name, after) and not speech.around("not_a_mark", at):
            return [row.merged(at, end, MARKS[said], PieceKind.MARK, _doubt(row, at, name))]
    return None


def _doubt(row: Row, at: int, name: str) -> str | None:
    """The reason to check a mark whose name is a noun, where nothing shows that it is a mark."""
    if name == "quote":
        clear = row.holds(at + 1, at + _LONGEST_QUOTATION, ("quote", "unquote"))
    else:
        clear = name not in ("dash", "slash", "paragraph") or not (
            _lacks_its_noun(row, at) and row.text(at + 1) in FUNCTION_WORDS | {""}
        )
    return None if clear else _either(name)


def _settle_question_marks(row: Row) -> None:
    """Before a diagnosis, "question mark" queries it. It ends only what is worded as a question."""
    for at, piece in enumerate(row.pieces):
        if piece.text != "?" or piece.last - piece.first == 1:
            continue
        said = _since_a_stop(row, at, _LONGEST_QUESTION)
        following = row[at + 1]
        inverted = any(
            verb in WORDS["auxiliary"] and subject in WORDS["subject"] | {"this"}
            for verb, subject in pairwise(said)
        )
        asks = inverted or (bool(said) and (said[0] in _QUESTION_WORDS or said[0] in WORDS["auxiliary"]))
        if following.kind is not PieceKind.WORD or (said and following.text in WORDS["opener"] - {"new"}):
            if not said:
                piece.text, piece.kind, piece.check = (
                    "question mark",
                    PieceKind.FIXED,
                    _either("question mark"),
                )
        elif following.text in FUNCTION_WORDS and not asks:
            piece.text, piece.kind, piece.check = "question mark", PieceKind.FIXED, _either("question mark")
        elif not asks:
            piece.kind, piece.tie = PieceKind.FIXED, ""
            piece.check = "This may query what follows it, or what came before."
            piece.other_forms = ("questionable ",)


def _settle_colons_and_periods(row: Row, style: Style) -> None:
    """Each is settled by its neighbours, and by how freely the doctor speaks marks elsewhere."""
    pairs = style.knowledge.conventions.mark_pairs
    odds = {
        at: _with_grammar(row, at, _odds_of_word(row, at, pairs))
        for at, piece in enumerate(row.pieces)
        if piece.text in _ALWAYS_WORDS
    }
    headed = {at for at in odds if row.text(at) == "colon" and _announces(row, at, style.vocabulary.headings)}
    clear = [
        at for at, odd in odds.items() if odd < 1 / _CLEAR_ODDS and (row.text(at) == "period" or at in headed)
    ]
    marks = sum(piece.kind is PieceKind.MARK for piece in row.pieces) + len(clear)
    colons = len(headed.intersection(clear))
    for at, odd in odds.items():
        piece = row[at]
        if piece.text == "period" and (at + 1 == len(row.pieces) or row.text(at + 1).isspace()):
            freely = 1.0
        elif piece.text == "period":
            freely = min(1.0, (marks - (odd < 1 / _CLEAR_ODDS)) * _WORDS_PER_MARK / len(row.pieces))
        else:
            freely = 1.0 if at in headed else min(1.0, colons / 2)
            if freely == 1 and _opens_a_line(row, at):
                odd = min(odd, _LIKELY_MARK)
        odd *= _UNSPOKEN_ODDS[piece.text] ** (1 - freely)
        if freely < 0.5:
            odd = max(odd, _least_odds(row, at))
        if freely < _HARDLY and len(row.pieces) > _WORDS_PER_MARK and row.text(at - 1) != piece.text:
            odd = max(odd, _LIKELY_MARK)
        if piece.text == "colon":
            odd = max(odd, _least_odds_of_colon(row, at, at in headed, says_colons=colons > 2))
        if 1 / _CLEAR_ODDS < odd < _CLEAR_ODDS or row.texts(at - 1, at + 1) == ["no", "period"]:
            piece.check = _either(piece.text)
        if odd < 1:
            piece.text, piece.kind = MARKS[piece.text,], PieceKind.MARK


def _least_odds(row: Row, at: int) -> float:
    """From a doctor who speaks few marks, one is clear only before a word that can open a sentence."""
    before, after = row.text(at - 1), row.text(at + 1)
    if before == row.text(at):
        return 0.0
    if after in _GOING_ON or (word_class(after) == "VB" and after.endswith("ed")):
        return _LIKELY_WORD
    goes_on = after in FUNCTION_WORDS - WORDS["opener"] or word_class(after) in ("VB", "RB")
    return _LIKELY_MARK if goes_on or before in WORD_AFTER[row.text(at)] else 0.0


def _least_odds_of_colon(row: Row, at: int, announced: bool, says_colons: bool) -> float:
    """ "Left:" is a heading only where a sentence starts, and a colon seldom cuts a clause."""
    said = _since_a_stop(row, at, LONGEST_HEADING)
    if len(said) > 1 and said[-1] in SIDES and row.text(at + 1) not in SENTENCE_MARKS:
        return _LIKELY_WORD
    if row.text(at + 1) in _OF_THE_COLON and row.text(at - 1) != "colon":
        return _LIKELY_MARK if says_colons else _LIKELY_WORD
    return _LIKELY_MARK if not announced and not _IN_A_CLAUSE.isdisjoint(said) else 0.0


def _opens_a_line(row: Row, at: int) -> bool:
    """Whether a few words, which a spoken line break leads, could be a heading before this colon."""
    said = _since_a_stop(row, at, 4)
    led = bool(said) and row.text(at - len(said) - 1).isspace()
    return led and said[-1] not in WORD_AFTER["colon"] and row.text(at + 1) not in (",", "period", "colon")


def _since_a_stop(row: Row, at: int, most: int) -> list[str]:
    said = row.texts(at - most, at)
    stops = (place + 1 for place, text in enumerate(said) if text in SENTENCE_MARKS | {"period", ":"})
    return said[max(stops, default=0) :]


def _announces(row: Row, at: int, headings: Container[str]) -> bool:
    """Whether a colon is due here: after a heading, before a list, or between numbers."""
    keys = [key_of(text) for text in row.texts(at - LONGEST_HEADING, at)]
    return (
        any(" ".join(keys[start:]) in headings for start in range(len(keys)))
        or row.text(at - 1) in ("follows", "following", "re", "cc")
        or row.text(at + 1) in ("\n", "\n\n", "number")
        or (row.text(at - 1) in NUMBER_WORDS and row.text(at + 1) in NUMBER_WORDS | {"oh"})
    )


def _with_grammar(row: Row, at: int, odds: float) -> float:
    """The odds that "colon" or "period" is a word, given the phrase that it would stand in."""
    name, after = row.text(at), row.text(at + 1)
    if row.text(at - 1) == name:
        return odds
    if row.text(at - 1) in ("this", "that") and row.text(at - 2) in _OF_TIME:
        return max(odds, _CLEAR_ODDS)
    if _lacks_its_noun(row, at):
        ends = after in WORDS["opener"] or row[at + 1].kind is PieceKind.MARK
        odds = max(odds, _LIKELY_MARK if ends else _LIKELY_WORD)
    if after in _GOING_ON:
        return odds * (5 if name == "period" else 30)
    if after in WORDS["preposition"]:
        return odds * 2
    return odds * (0.3 if name == "period" and after in WORDS["opener"] else 1)


def _lacks_its_noun(row: Row, at: int) -> bool:
    """Whether the words before a place are an article and adjectives: "a heavy", "a two week"."""
    unit, count = row.text(at - 1), row[at - 2]
    if unit in TIME_UNITS and unit[-1] != "s" and (count.numeric or count.text in NUMBER_WORDS):
        return count.text not in ("one", "1") or row.text(at - 3) == "a"
    before = at - 1
    while before > at - 4 and _modifies(row.text(before)):
        before -= 1
    article = row.text(before) in _BEFORE_ADJECTIVES and len(row.text(before - 1)) != 1  # Not "H P A".
    return article and before < at - 1 and row.text(at - 1) not in SIDES


def _modifies(word: str) -> bool:
    tag = word_class(word) or ("JJ" if word.endswith(("ive", "ic", "al", "ous", "ed")) else "")
    return word in _MODIFYING_NOUNS or (tag in ("JJ", "RB", "VB") and word not in FUNCTION_WORDS)


def _odds_of_word(row: Row, at: int, mark_pairs: dict[str, list[int]]) -> float:
    """Naive Bayes on the two neighbours, from the office's counts and a list of known ones."""
    before, name, after = row.text(at - 1), row.text(at), row.text(at + 1)
    if before in _ALWAYS_WORDS[name] or (not at and after):
        return 1e6
    if before == name:  # In "the colon colon" and "this period period", the second is the mark.
        return 1e-6
    after_mark = row[at - 1].kind is PieceKind.MARK and before not in (")", "”")
    after_mark = after_mark or (before == "period" and row.text(at - 2) not in _ALWAYS_WORDS["period"])
    if after == name or (after_mark and name == "colon"):
        return 1e6
    as_word, as_mark = mark_pairs.get(name, (0, 0))
    prior = min((as_word + 1) / (as_mark + 50), 0.02)

    def shift(pair: str, known: bool) -> float:
        words, marks = mark_pairs.get(pair, (0, 0))
        return (words + prior + 2 * known) / (marks + 1) / prior

    following = {",": "comma", "\n": "", "\n\n": ""}.get(after, after)
    odds = prior * shift(f"{before} {name}", before in WORD_AFTER[name])
    if not following:
        return odds * 0.02
    if following in ("comma", "period", "colon"):  # One mark seldom follows another.
        return odds * (1000 if following == "comma" or name == "colon" else 100)
    return odds * shift(f"{name} {following}", following in WORD_BEFORE[name])
