"""A typist who corrects drafts through the real editor's keys. typist.py runs it in either tree.

They know the finished report and the manual, and work from the first difference to the last. For each they
take the cheapest of the ways to get there and to fix it, with a rough price on the rest of that phrase.

Getting there is the same in both editors: by keys from where the cursor is (characters, words, lines, marks),
or by listening while the cursor follows the audio. A listener reacts a moment after the wrong word has ended,
and goes back from there by keys. Starting the audio counts as a key; they never spend one on pausing it.

They learn of an alternative or a completion only when it is on screen, and open no list on the off chance,
which cost more than it saved. A chord is one key; modifiers are
counted apart, once for as long as they stay down. Each report must end equal to the finished one.
"""

import json
import pickle
import re
import sys
from collections import Counter
from dataclasses import fields
from difflib import SequenceMatcher
from functools import cache
from os.path import commonprefix
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence, QTextCursor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from engine.document import merging
from engine.draft import Draft, Risk, Word
from engine.report.writing import Span
from engine.text.spoken import spoken_lines
from engine.workspace.store import Workspace
from gui.window import MainWindow
from tests.gui.conftest import Speaker

RELEASED = Path("gui/editor/desk.py").exists()
if RELEASED:
    from engine.office.importing import import_recording
    from engine.settings import Settings as Preferences
else:
    from engine.document import capitals, outline, punctuation, repeats, revision
    from engine.office.importing.recordings import import_recording
    from engine.office.suggestions import is_clinical
    from engine.preferences import Preferences
    from gui.editor.following import AFTERTHOUGHT_SECONDS

Move = QTextCursor.MoveOperation
MOVES = {
    "Left": Move.Left, "Right": Move.Right, "Ctrl+Left": Move.WordLeft, "Ctrl+Right": Move.WordRight,
    "Up": Move.Up, "Down": Move.Down, "Home": Move.StartOfLine, "End": Move.EndOfLine, "Ctrl+End": Move.End,
}  # fmt: skip
MARK_KEYS = {mark: f"Ctrl+{mark}" for mark in ",.;:?/"} | {"-": "Ctrl+_"}
TOKEN = re.compile(r"\w+|\s|\S")
COMPLETED = 4.5  # The keys that a long word is expected to take where there are completions.


class Plan(NamedTuple):
    """Keys that begin at one selection, and the text and cursor that they are expected to leave."""

    at: tuple[int, int]
    keys: tuple[str, ...]
    typed: str
    text: str
    cursor: int


def shared(first, second):
    return len(commonprefix([first, second]))  # noqa: RUF071


def trimmed(old, new):
    head = shared(old, new)
    return head, shared(old[head:][::-1], new[head:][::-1])


def differences(old, new, split=TOKEN.findall):
    """Each as a range of `old` and a range of `new`."""
    ours, theirs = split(old), split(new)
    for tag, *bounds in SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes():
        if tag != "equal":
            yield tuple(
                len("".join(side[:at])) for side, at in zip((ours, ours, theirs, theirs), bounds, strict=True)
            )


def typing_cost(text):
    if RELEASED:
        return len(text)
    return sum(min(len(part), COMPLETED) if part.isalpha() else len(part) for part in TOKEN.findall(text))


@cache
def rough_cost(old, new, cursor):
    """Of making `old` read `new`: for each difference, getting there, deleting and typing."""
    total = 0
    for start, end, first, last in differences(old, new):
        was, becomes = old[start:end], new[first:last]
        head, tail = trimmed(was, becomes)
        cost = min(
            len(was) + len(becomes) - 2 * (head + tail),
            len(re.findall(r"\w+|\S", was)) + (was == " ") + typing_cost(becomes),
        )
        if not RELEASED and was.lower() == becomes.lower():
            cost = 1
        total += max(1, cost) + min(2, abs(start - cursor), abs(end - cursor))
        cursor = end
    return total


def phrase(text, final):
    """From the first difference to where two words agree again: its start, and the lengths after it."""
    same = shared(text, final)
    start = max(text.rfind(space, 0, max(0, same - 1)) for space in " \n") + 1
    ours, theirs = ([*re.compile(r"\S+\s*").finditer(each, start, start + 900)] for each in (text, final))
    places = {}
    for at in reversed(range(1, len(theirs) - 1)):
        places[theirs[at][0] + theirs[at + 1][0]] = at
    pairs = ((at, places.get(ours[at][0] + ours[at + 1][0])) for at in range(1, len(ours) - 1))
    found = [(i + j, i, j) for i, j in pairs if j and min(ours[i + 1].start(), theirs[j + 1].start()) > same]
    if not found:
        return start, 0, 0
    _, i, j = min(found)
    return start, len(text) - ours[i].end(), len(final) - theirs[j].end()


class Typist:
    def __init__(self, window, reaction, tracing):
        self.counts, self.window, self.context = Counter(), window, window.context
        self.reaction, self.tracing, self.player = reaction, tracing, window.context.player
        self.context.engine.submit = lambda *_, **__: 0
        self.context.show_screen("editor")
        screen = self.screen = self.context.screen("editor") if RELEASED else window.screens.get("editor")
        self.editor = screen.desk if RELEASED else screen.editor
        self.view, self.hints = self.editor.view, screen.hints if RELEASED else screen.hint_line
        self.menu = (screen.choices if RELEASED else screen.alternatives).menu
        self.held, self.pressed, self.typed_until = set(), [], 0.0
        if not RELEASED:
            screen.following.rest.setInterval(10**8)  # The typist's time passes only in `pause`.

    @property
    def text(self):
        return self.view.page.text

    def settle(self, ready=lambda: True):
        while not (self.context.background.idle and ready()):
            QTest.qWait(2)

    def open(self, case):
        workspace, data = self.context.workspace, json.loads(case["draft"])
        if RELEASED:  # It knows fewer fields, and fewer kinds of risk.
            known = {field.name for field in fields(Word)}
            data["words"] = [{name: word[name] for name in known} for word in data["words"]]
            for word in data["words"]:
                word["risk"] = word["risk"] and (word["risk"] if word["risk"] in set(Risk) else Risk.NUMBER)
        spans = [Span(*span[: len(fields(Span))]) for span in case["spans"]]
        merging.format_words = lambda words, style: spans
        number = import_recording(workspace, Path(case["audio"]), "Dr. Roe").dictation_id
        record = workspace.dictations.get(number)
        workspace.drafts.add(
            record, "starter" if RELEASED else case["model"], Draft.from_json(json.dumps(data))
        )
        if not RELEASED:
            workspace.emissions.put(record.audio_fingerprint, *case["emissions"])
        self.context.open_dictation(number)
        self.settle(lambda: self.screen.dictation_id == number and self.view.page and self.player.sound)
        self.settle(lambda: RELEASED or self.editor.dictation.suggester)
        assert self.text == "".join(span.before + span.text for span in spans)
        self.final, self.typed_until = case["final"], 0.0

    def note(self, key, kind, held):
        self.counts[kind] += 1
        self.counts["modifiers"] += len(held - self.held)
        self.held = held
        self.pressed.append(key)

    def press(self, key, kind, widget=None):
        self.note(key, kind, {*key.split("+")[:-1], *["Shift"] * (key[-1] in ":?_")})
        chord = QKeySequence(key)[0]
        QTest.keyClick(widget or self.view, chord.key(), chord.keyboardModifiers())

    def type(self, character):
        if character == "\n":
            return self.press("Return", "typing")
        self.note(
            character, "typing", {"Shift"} if character.isupper() or character in '!"#%&()*+:<>?' else set()
        )
        code = ord(character.upper()[0])
        return QApplication.sendEvent(
            self.view, QKeyEvent(QEvent.Type.KeyPress, code, Qt.NoModifier, character)
        )

    def correct(self):
        tried = set()
        self.press("F9", "playback")
        while self.text != self.final:
            assert len(tried) < 500, "The typist is going round in circles."
            before, self.pressed = self.text, []
            window = start, ours, theirs = phrase(before, self.final)
            if not any(plan.at == self.view.selection for plan in self.plans(window, [self.view.selection])):
                self.pause()
            plan, heard, path = self.choose(window, tried)
            tried.add((before, plan.keys, plan.typed, plan.text))
            self.follow(plan, heard, path, window)
            if self.text == before and self.view.selection != plan.at:  # A move went elsewhere.
                tried.discard((before, plan.keys, plan.typed, plan.text))
                tried.add(len(tried))
            if self.tracing:
                shown = (
                    text[start : len(text) - after][:70]
                    for text, after in ((before, ours), (self.final, theirs))
                )
                print(*map(repr, shown), " ".join(self.pressed).replace("   ", " ␣ "), file=sys.stderr)
        self.counts["words"] += len(self.final.split())
        self.player.stop()

    def pause(self):
        """A second goes by with no key."""
        if not RELEASED and (rest := self.screen.following.rest).isActive():
            rest.stop()
            rest.timeout.emit()

    def left_to_do(self, text, cursor, window):
        start, ours, theirs = window
        start = max(0, start - 30)
        return rough_cost(
            text[start : len(text) - ours], self.final[start : len(self.final) - theirs], cursor - start
        )

    def choose(self, window, tried):
        """The cheapest plan, the time to listen on to if that is the way there, and the keys from then on."""
        text, following, origins = self.text, self.screen.following, [(None, 0, self.view.textCursor())]
        if (time := self.noticed(window)) and (word := self.view.page.range_at(time)):
            cursor = self.view.textCursor()
            cursor.setPosition(word[0])
            follows = self.context.actions["editor.follow"].isChecked()
            follows |= not RELEASED and (following.rest.isActive() or following.rejoining)
            if word[0] >= self.view.selection[1]:
                origins.append((time, int(not (follows and self.player.playing)), cursor))
        marks = [m[:2] for m in self.editor.painter.marks(0, len(text)) if m.look.name in JUMPED_TO]
        same = shared(text, self.final)
        first_end = max(same, self.first_differences(window)[0][1])
        for depth in (4, 9, 20, 60):
            ways = {}
            for heard, cost, cursor in origins:
                far = heard is None and len(origins) > 1 and window[0] - cursor.position() > 500
                for at, path in self.reach(cursor, 1 if far else depth, marks, heard is None).items():
                    if at not in ways or cost + len(path) < ways[at][0]:
                        ways[at] = cost + len(path), heard, path
            options = [
                (ways[plan.at][0] + len(plan.keys) + typing_cost(plan.typed), plan)
                for plan in self.plans(window, ways)
                if plan.at in ways
                and plan.text != text
                and (text, plan.keys, plan.typed, plan.text) not in tried
            ]
            options = [
                (cost, plan) for cost, plan in options if self.is_sound(plan, ways[plan.at], first_end)
            ]
            now = self.left_to_do(text, -99, window)
            priced = [
                (cost + self.left_to_do(plan.text, plan.cursor, window), plan) for cost, plan in options
            ]
            useful = [
                (cost, -shared(plan.text, self.final), plan)
                for cost, plan in priced
                if shared(plan.text, self.final) > shared(text, self.final)
                or self.left_to_do(plan.text, -99, window) < now
            ]
            if useful and (
                depth > 4
                or any(shared(each[2].text, self.final) > shared(text, self.final) for each in useful)
            ):
                plan = min(useful)[2]
                return plan, *ways[plan.at][1:]
        # The editor would tidy this sign away, so it is typed behind a letter, which goes afterwards.
        return Plan((same, same), (), f"x{self.final[same]}", "", same), *ways[same, same][1:]

    def is_sound(self, plan, way, first_end):
        """It begins at the first difference, and types nothing that would count as an afterthought."""
        _, heard, path = way
        afterthought = heard and heard < self.typed_until and not (path or plan.keys)
        return shared(plan.text, self.text) <= first_end and not (
            afterthought and re.match(r"[\w ]", plan.typed)
        )

    def noticed(self, window):
        """When a listener would react: after a wrong word has ended, or the word after a gap has begun."""
        at = self.first_differences(window)[0][0]
        spots = [spot for spot in self.view.page.spots(at, at + 200) if spot.end > at and spot.passage.words]
        return (
            spots
            and (spots[0].passage.end if spots[0].start <= at else spots[0].passage.start) + self.reaction
        )

    def first_differences(self, window):
        (_, ours, theirs), text, final = window, self.text, self.final
        start = shared(text, final)
        if text[start : start + 1].isalnum() or final[start : start + 1].isalnum():
            start -= len(re.match(r"\w*", text[:start][::-1])[0])
        found = differences(text[start : len(text) - ours], final[start : len(final) - theirs])
        return [tuple(start + at for at in each) for each in found][:4]

    def reach(self, cursor, depth, marks, here):
        """The selections within so many keys, each with the fewest keys to it."""

        def selecting(start, end):
            made = QTextCursor(cursor)
            made.setPosition(start)
            made.setPosition(end, QTextCursor.MoveMode.KeepAnchor)
            return made

        text, edge = self.text, [(cursor, ())]
        listing = here and not RELEASED and self.screen.completions.shown
        found = {(cursor.selectionStart(), cursor.selectionEnd()): ()}
        for _ in range(depth):
            steps, edge = edge, []
            for origin, path in steps:
                at, moved = (origin.selectionStart(), origin.selectionEnd()), {}
                for key, move in MOVES.items():
                    if path or not (listing and key in ("Up", "Down")):
                        moved[key] = QTextCursor(origin)
                        moved[key].movePosition(move)
                jumps = {
                    "F2": min((mark for mark in marks if mark > at), default=None),
                    "Shift+F2": max((mark for mark in marks if mark < at), default=None),
                }
                if not RELEASED and len(path) < 4:
                    jumps |= {"Alt+Right": neighbour(text, at, 1), "Alt+Left": neighbour(text, at, -1)}
                moved |= {key: selecting(*span) for key, span in jumps.items() if span}
                for key, each in moved.items():
                    if (span := (each.selectionStart(), each.selectionEnd())) not in found:
                        found[span] = (*path, key)
                        edge.append((each, found[span]))
        return found

    def plans(self, window, places):
        text, final, found = self.text, self.final, self.first_differences(window)
        start, _, first, _ = found[0]
        edits = {(start, end, final[first:last]) for _, end, _, last in found}
        _, end, _, last = found[0]
        letters = next(differences(text[start:end], final[first:last], list))
        edits.add((start + letters[0], start + letters[1], final[first + letters[2] : first + letters[3]]))
        if (old := TOKEN.match(text, start, end)) and (new := TOKEN.match(final, first, last)):
            edits.add((start, old.end(), new[0]))
        for a, b, new in list(edits):
            head, tail = trimmed(text[a:b], new)
            edits |= {(a + head, b - tail, new[head : len(new) - tail]), (a + head, b, new[head:])}
            edits.add((a, b - tail, new[: len(new) - tail]))
        for a, b, new in list(edits):  # With a neighbouring space or mark, which word-wise keys take along.
            edits |= {(a, b + 1, new + text[b])} if b < len(text) and not text[b].isalnum() else set()
            edits |= {(a - 1, b, text[a - 1] + new)} if a and not text[a - 1].isalnum() else set()
            if new and a == b < len(text) and new[0] == text[a]:
                edits.add((a + 1, a + 1, new[1:] + new[0]))
            if not new and a < b < len(text) and text[a] == text[b]:
                edits.add((a + 1, b + 1, ""))
        same = shared(text, final)
        edits.add((same, same, final[same]) if same < len(final) else (same, len(text), ""))
        for a, b, new in edits:
            if a < b and (a, b) in places:
                yield self.foreseen((a, b), [("Del", a, b)] * (not new), new)
            for cursor, other, key in {(a, b, "Del"), (b, a, "Backspace" if a < b else "Del")}:
                if (cursor, cursor) in places:
                    yield self.foreseen((cursor, cursor), self.deletions(cursor, other, key), new)
        if not RELEASED:
            yield from self.one_key_plans(found, places)

    def deletions(self, cursor, goal, key):
        """By words where that does not go too far. Each with the range that it takes out, at that time."""
        steps, forward, origin = [], key == "Del", cursor
        while cursor != goal:
            probe = self.view.textCursor()
            probe.setPosition(cursor)
            probe.movePosition(Move.NextWord if forward else Move.PreviousWord)
            wide = 1 < abs(probe.position() - cursor) <= abs(goal - cursor)
            size = abs(probe.position() - cursor) if wide else 1
            steps.append(
                (
                    f"Ctrl+{key}" if wide else key,
                    *((origin, origin + size) if forward else (cursor - size, cursor)),
                )
            )
            cursor += size if forward else -size
        return steps

    def foreseen(self, at, deletions, typed):
        """With what the manual says that typing does by itself."""
        text, (start, end) = self.text, at
        strokes = [(first, last, "") for _, first, last in deletions] + [(None, None, each) for each in typed]
        for count, (first, last, added) in enumerate(strokes):
            start, end = (start, end) if added else (first, last)
            removed, text = text[start:end], text[:start] + added + text[end:]
            if RELEASED or (added.isalnum() and count > len(deletions)):
                start = end = start + len(added)
            else:
                case = self.editor.dictation.usual_case
                done = punctuation.after_typing(text, start, removed, added, case, count > len(deletions))
                if not done.withdrawn_by or count + 1 == len(strokes):
                    text, (start, end) = done.text, done.selection
                else:
                    start = end = start + 1
        return Plan(at, tuple(key for key, _, _ in deletions), typed, text, start)

    def one_key_plans(self, found, places):
        text, final, case = self.text, self.final, self.editor.dictation.usual_case
        start, end, first, last = found[0]
        both, wider = text[start:end] + final[first:last], final[first : found[-1][3]]
        keys = {
            key: lambda at, m=mark: punctuation.with_mark(text, at, m, case)
            for mark, key in MARK_KEYS.items()
            if mark in both
        }
        keys["F10"] = lambda at: capitals.recased(text, at)
        keys["F10 F10"] = lambda at: capitals.recased(capitals.recased(text, at).text, at, again=True)
        keys["Alt+Del"] = lambda at: punctuation.without_word(text, at, case)
        reach = end + 1
        if "\n" in both + wider[:3]:
            keys["Alt+End"] = lambda at: outline.with_paragraph(text, at, case)
        if ":" in wider + text[start : found[-1][1]] or wider.isupper():
            keys["Alt+Home"], reach = (
                lambda at: outline.with_heading(text, at, case),
                min(found[-1][1], end + 60),
            )
        if re.search(r"\d\.", both + wider[:8]):
            keys["Ctrl+N"] = lambda at: outline.with_item(text, at, case)
        results = {}
        for at in places:
            if start - 20 <= at[1] and at[0] <= reach + 1:
                word = revision.word_at(text, at)
                for key, reviser in keys.items():
                    if (key, word) not in results:
                        results[key, word] = reviser(at).text
                    yield Plan(at, tuple(key.split()), "", results[key, word], at[1])
                if at[0] == at[1] and start <= at[0] <= end + 2:
                    yield from (self.foreseen(at, [], each) for each in {*both} & {*",.;:?\n-/"})
                    yield self.foreseen(at, [("Backspace", at[0] - 1, at[0])] * (at[0] > 0), "")
                    yield self.foreseen(at, [("Del", at[0], at[0] + 1)] * (at[0] < len(text)), "")

    def follow(self, plan, heard, path, window):
        """On the way there, an alternative may come into view that makes the rest needless."""
        if heard:
            self.pause()
            self.listen_to(heard)
            if not (self.player.playing and self.context.actions["editor.follow"].isChecked()):
                self.press("Ctrl+Shift+J", "playback")
                self.listen_to(heard)
            self.pressed.append("…")
        left = len(path) + len(plan.keys) + typing_cost(plan.typed)
        for done, key in enumerate((*path, None)):
            if left - done > 1 and self.take_alternative(left - done, window):
                self.repeat()
                return
            if key is None:
                break
            self.press(key, "moving")
            if key.endswith("F2"):
                self.player.stop()  # It plays one word, and that is over before the next correction is.
        if self.view.selection == plan.at:
            self.carry_out(plan, window)

    def listen_to(self, time):
        if self.player.playing:
            self.player.heard.emit(min(self.player.position, time), time)
            for moment in (0.0, time):  # The cursor follows only when the played word changes.
                self.player.position = moment
                self.player.moved.emit(moment)

    def carry_out(self, plan, window):
        for key in plan.keys:
            self.press(
                key,
                "deleting" if key.endswith(("Del", "Backspace")) and "Alt" not in key else "one-key edits",
            )
        for character in plan.typed:
            self.type(character)
            if not RELEASED and character.isalpha() and self.take_completion(window):
                break
            if plan.text and not self.final.startswith(self.text[: self.view.selection[0]].rstrip()):
                break  # The editor has done something unforeseen.
        if not RELEASED:
            self.typed_until = (
                (self.view.page.time_at(self.view.selection[0]) or 0) + AFTERTHOUGHT_SECONDS + 1
            )
            self.repeat()

    def take_alternative(self, cost, window):
        start, end, first, last = self.first_differences(window)[0]
        if not start - 1 <= self.view.selection[1] <= end + 1 or not re.search(r"\w", self.final[first:last]):
            return False
        ours, theirs = (
            f" {' '.join(spoken_lines(text[max(0, a - 15) : b + 15]).split())} "
            for text, a, b in ((self.text, start, end), (self.final, first, last))
        )

        def is_right(name):
            name = name.partition(" (for ")[0].strip()
            written = self.final[first:].startswith(name) and not self.text[start:].startswith(name)
            return (f" {name} " in theirs and f" {name} " not in ours) or (written and not name.isalpha())

        self.hints.refresh()
        hint = self.hints.hint.text()
        offered = re.findall(r"could be “(.*?)”" if RELEASED else r"(?:Up|, 2| 3): “(.*?)”", hint)
        if not RELEASED and offered and is_right(offered[0]):
            self.press("Alt+Up", "choosing")
            return True
        if cost <= 2 or not any(map(is_right, offered)):
            return False
        self.press("Alt+Down", "choosing")
        names = [action.text()[4:].partition("\t")[0] for action in self.menu.actions()]
        number = next((at for at, name in enumerate(names, 1) if is_right(name)), None)
        self.press(str(number or "Esc"), "choosing", self.menu)
        self.window.activateWindow()
        self.view.setFocus()
        QTest.qWaitForWindowActive(self.window)
        return number is not None

    def take_completion(self, window):
        self.settle()
        text, cursor, best = self.text, self.view.selection[0], (0, None)
        for row, (word, start, end, _) in enumerate(self.screen.completions.shown):
            if self.final.startswith(text[:start] + word):
                whole = text[:start] + word + text[end:]
                kept = text[:start] + word + text[cursor:]
                saved = start + len(word) - cursor - row - 1
                saved += self.left_to_do(kept, start + len(word), window) - self.left_to_do(
                    whole, start + len(word), window
                )
                best = max(best, (saved, row), key=lambda each: each[0])
        for key in () if best[1] is None else ("Down",) * best[1] + ("Tab",):
            self.press(key, "choosing")
        return best[1] is not None

    def repeat(self):
        """Where the corrected words stand again, and the finished report has them nowhere."""
        if RELEASED:
            return
        dictation, done = self.editor.dictation, shared(self.text, self.final)
        if done >= self.view.selection[1] and (
            found := repeats.last_correction(dictation.document, dictation.usual_case)
        ):
            places = found.places(self.text)
            safe = not any(found.must_be_seen(dictation.document, place, is_clinical) for place in places)
            if places and safe and not found.places(self.final) and self.final.count(found.new) > len(places):
                self.press("Ctrl+Shift+O", "one-key edits")


JUMPED_TO = ("DOUBT", "MUST_CHECK", "FACT", "CHECKED", "GAP")


@cache
def neighbour(text, selection, direction):
    return revision.neighbouring_word(text, selection, direction)


def main(drafts, reaction, every, tracing=""):
    application, speaker = QApplication([]), Speaker()
    with Workspace() as workspace:
        window = MainWindow(workspace, Preferences(), speaker)
        speaker.player = window.context.player
        window.resize(1366, 740)
        window.show()
        QTest.qWaitForWindowActive(window)
        typist = Typist(window, float(reaction), bool(tracing))
        for case in pickle.loads(Path(drafts).read_bytes())[:: int(every)]:
            typist.open(case)
            typist.correct()
            neighbour.cache_clear()
        window.close()
    application.quit()
    print(json.dumps(typist.counts))


if __name__ == "__main__":
    main(*sys.argv[1:])
