"""Tells marks and commands from ordinary words, and drops fillers."""

from collections.abc import Sequence

from engine.draft import FILLERS, Word
from engine.report.number_words import SUTURES, VALUES
from engine.report.pieces import Piece, PieceKind, Row, rewrite
from engine.text.marks import COMMANDS, MARKS, WORD_AFTER, WORD_BEFORE, Command, is_plain_word
from engine.text.word_sets import word_set

_STARTS = frozenset(said[0] for said in [*MARKS, *COMMANDS])
_WRITTEN_MARKS = word_set(". , : ; ? !")
_SIZED = SUTURES | word_set("blade french gauge")
_LONGEST = max(map(len, [*MARKS, *COMMANDS]))
_BEFORE_A_NOUN_OR_VERB = word_set("a the not never will would may might can could cat small")

# After these, "colon" and "period" are words whatever the counts say.
_ALWAYS_WORDS = {
    "colon": word_set("the sigmoid transverse ascending descending rectosigmoid his her of"),
    "period": word_set("the menstrual"),
}
# A doctor who speaks punctuation says a mark at least once in so many words.
_WORDS_PER_MARK = 60
# The odds on a word rise by this for a doctor who does not.
_UNSPOKEN_ODDS = 5000.0
_CLEAR_ODDS = 5.0


def spoken_pieces(words: Sequence[Word], mark_pairs: dict[str, list[int]]) -> list[Piece]:
    """A piece for each word, mark and command. `mark_pairs` is that of the `Conventions`."""
    pieces = []
    for at, word in enumerate(words):
        if word.text and word.text not in FILLERS:
            kind = PieceKind.MARK if word.text in _WRITTEN_MARKS else PieceKind.WORD
            if word.text.lstrip("+-")[:1].isdecimal():
                kind = PieceKind.NUMBER if word.text.replace(".", "", 1).isdecimal() else PieceKind.FIGURE
            pieces.append(Piece(word.text, at, at + 1, kind, pause=_pause_before(words, at)))
    pieces = rewrite(pieces, [_mark_or_command], _STARTS)
    _settle_colons_and_periods(Row(pieces), mark_pairs)
    return pieces


def _pause_before(words: Sequence[Word], at: int) -> float:
    """The longest silence since the last word that was no filler."""
    pause = 0.0
    while at > 0:
        pause = max(pause, words[at].start - words[at - 1].end)
        at -= 1
        if words[at].text not in FILLERS:
            break
    return pause


def _mark_or_command(row: Row, at: int) -> list[Piece] | None:
    for end in range(at + _LONGEST, at, -1):
        said = tuple(row.texts(at, end))
        if len(said) != end - at or row.text(at) in _ALWAYS_WORDS:
            continue
        before, after = row.text(at - 1), row.text(end)
        if len(said) > 1 and before in _BEFORE_A_NOUN_OR_VERB and said != ("new", "paragraph"):
            return None
        if command := COMMANDS.get(said):
            if (
                command is Command.SCRATCH
                and before == "to"
                and row.holds(at - 3, at, ("not", "wants", "tends"))
            ):
                return None
            if command is Command.NEXT_NUMBER and after in VALUES and row.holds(end + 1, end + 5, _SIZED):
                return None  # "Next, number four oh Vicryl was used."
            return [row.merged(at, end, command.name, PieceKind.COMMAND)]
        if said in MARKS and not is_plain_word(before, " ".join(said), after):
            return [row.merged(at, end, MARKS[said], PieceKind.MARK)]
    return None


def _settle_colons_and_periods(row: Row, mark_pairs: dict[str, list[int]]) -> None:
    odds = {
        at: _odds_of_word(row, at, mark_pairs)
        for at, piece in enumerate(row.pieces)
        if piece.text in _ALWAYS_WORDS
    }
    marks = sum(piece.kind is PieceKind.MARK for piece in row.pieces) + sum(odd < 1 for odd in odds.values())
    speaks_marks = marks * _WORDS_PER_MARK >= len(row.pieces)
    for at, odd in odds.items():
        piece = row[at]
        odd *= 1 if speaks_marks else _UNSPOKEN_ODDS
        if 1 / _CLEAR_ODDS < odd < _CLEAR_ODDS or row.texts(at - 1, at + 1) == ["no", "period"]:
            piece.check = f'"{piece.text.title()}" may be a word or a punctuation mark here.'
        if odd < 1:
            piece.text, piece.kind = MARKS[piece.text,], PieceKind.MARK


def _odds_of_word(row: Row, at: int, mark_pairs: dict[str, list[int]]) -> float:
    """Naive Bayes on the two neighbours, from the office's counts and a list of known ones."""
    before, name, after = row.text(at - 1), row.text(at), row.text(at + 1)
    if before in _ALWAYS_WORDS[name]:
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
