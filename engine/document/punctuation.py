"""Edits that finish themselves: marks, deleted words, and what follows from a keystroke."""

import re
from collections.abc import Container

from engine.document.capitals import UsualCase, ends_abbreviation, opens_sentence, set_capital, settle_capital
from engine.document.outline import break_typed, join_typed, renumber, unlist_typed
from engine.document.revision import Range, Revision, word_at

MARKS = (",", ".", ";", ":", "?", "!")
JOINERS = ("-", "/")

_REST_OF_WORD = re.compile(r"(?:[-/&]\w+(?:['’.]\w+)*|[%+°]|['’](?!\w))*")
_AFTER_WORD = re.compile(r"""(?:["”)\]]+(?![,.;:?!]*\w))?([,.;:?!]*)""")
_TYPED_BETWEEN = re.compile(r"\w[ /-][/-][^\W\d]")
_BETWEEN_WORDS = re.compile(r"(?:,? +|[-/])(?=\w)")


def with_mark(text: str, selection: Range, mark: str, case: UsualCase) -> Revision:
    """With this mark after the current word, in place of any other. If it is there already, without."""
    revision = Revision(text, selection)
    if not (word := word_at(text, selection)):
        return revision
    if mark not in JOINERS:
        _set_mark(revision, word[1], mark, case)
    elif between := _BETWEEN_WORDS.match(text, word[1]):
        revision.put(*between.span(), " " if between[0] == mark else mark)
    return revision


def _set_mark(revision: Revision, word_end: int, mark: str, case: UsualCase) -> None:
    text = revision.text
    rest = _REST_OF_WORD.match(text, word_end)
    after = rest and _AFTER_WORD.match(text, rest.end())
    assert after
    start, end = after.span(1)
    start += start < end and ends_abbreviation(text, start + 1) and text[start + 1 : end] != ""
    if mark == "." and ends_abbreviation(text, start):
        # Its own dot ends the sentence, so only the next capital shows it.
        revision.put(start, end, "")
        following = revision.text[start : start + 2]
        set_capital(revision, start + 1, start < end or following.islower(), case)
        return
    new = "" if text[start:end] == mark else mark
    if new and text[start:end] == "." and ends_abbreviation(text, end):
        start = end
    revision.put(start, end, new)
    settle_capital(revision, start + len(new), text, case)


def replaced(text: str, span: Range, new: str, case: UsualCase) -> Revision:
    """With other words here, which begin with a capital if a sentence does. The cursor goes after them."""
    revision, start = Revision(text, span), span[0]
    revision.put(*span, new)
    revision.move_to(start + len(new))
    if new and opens_sentence(text, start):
        set_capital(revision, start, True, case)
    settle_capital(revision, start + len(new), text, case)
    return revision


def without_word(text: str, selection: Range, case: UsualCase) -> Revision:
    """Without the selection or the current word, and without the space or comma that it would leave."""
    span = selection if selection[0] < selection[1] else word_at(text, selection)
    if not span:
        return Revision(text, selection)
    start, end = span
    opens = text[start - 1 : start] in ("", "\n", "(", '"') or opens_sentence(text, start)
    if (opens or text[start - 2 : start] == ", ") and text[end : end + 2] == ", ":
        end += 1
    elif opens and text[end : end + 1] == "." and not text[end + 1 : end + 2].strip():
        end += 1  # It was the whole sentence.
    if text[end : end + 1] in (" ", *JOINERS) and (opens or text[start - 1] == " "):
        end += 1
    elif text[start - 1 : start] in (" ", *JOINERS) and not text[end : end + 1].isalnum():
        start -= 1 + (text[start - 2 : start] == ", " and text[end : end + 1] in MARKS)
    return replaced(text, (start, end), "", case)


def is_at_rest(text: str, cursor: int, known: Container[str]) -> bool:
    """Whether typing could have ended here: after a whole word, and with no room left for another."""
    before, after = text[cursor - 1 : cursor], text[cursor : cursor + 1]
    if before in ("", " ", "\n", *JOINERS):
        return after.isalnum()
    word = text[slice(*span)] if (span := word_at(text, (cursor, cursor))) and span[1] >= cursor else ""
    return not word.isalpha() or word.isupper() or word.lower() in known


def after_typing(text: str, start: int, removed: str, added: str, case: UsualCase, running: bool) -> Revision:
    """What follows from the key that left `text`. It is `running` on if the key before it typed here too."""
    end = start + len(added)
    revision, earlier = Revision(text, (end, end)), text[:start] + removed + text[end:]
    if added in JOINERS:
        _joiner_typed(revision, start, running)
    elif added in MARKS:
        _mark_typed(revision, start, earlier, case, running)
    elif added == "\n":
        break_typed(revision, start)
    elif (removed, added) == ("\n", ""):
        join_typed(revision, start)
    elif (removed, added) == (" ", ""):
        unlist_typed(revision, start)
    settle_capital(revision, revision.selection[1], earlier, case)
    if "\n" in removed + added or (revision.splices and added not in MARKS):
        renumber(revision, start, earlier)
    return revision


def _joiner_typed(revision: Revision, start: int, running: bool) -> None:
    """At the start of a word, it joins that to the one before, or parts the two."""
    text = revision.text
    if not running and start > 1 and _TYPED_BETWEEN.match(text, start - 2):
        revision.put(start - 1, start + 1, " " if text[start - 1] == text[start] else text[start])
        revision.withdrawn_by = r"[\d -]"  # A dash, or a minus sign.


def _mark_typed(revision: Revision, start: int, earlier: str, case: UsualCase, running: bool) -> None:
    text = revision.text
    before, mark, after = text[start - 1 : start], text[start], text[start + 1 : start + 2]
    if before == " " and after.isalpha() and not running:
        # The cursor that follows the audio stands at the start of a word.
        word = word_at(earlier, (start - 1, start - 1))
        if word and "\n" not in text[word[1] : start]:
            revision.put(start, start + 1, "")
            _set_mark(revision, word[1], mark, case)
            revision.withdrawn_by = r"\d"
    elif after in MARKS and after != mark and not text[start + 2 : start + 3].isalnum():
        if not ends_abbreviation(text, start + 1):
            revision.put(start + 1, start + 2, "")
            revision.withdrawn_by = r"[\w ]"  # A figure, or a phrase that is being added before the mark.
    elif before in MARKS and before != mark and not running and not ends_abbreviation(text, start):
        revision.put(start - 1, start, "")
