"""Plays the open dictation. Times are seconds in the recording, whatever the speed."""

import math
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from engine.audio.playback import FASTEST, SLOWEST, Manner, Sound
from engine.preferences import Preferences
from gui.sound.feed import Feed
from gui.sound.outlet import Outlet
from gui.sound.output import NoSound, SoundSystem

STEP_BACK_SECONDS = 1.0


class Player(QObject):
    """The position, speed and state of playback."""

    moved = Signal(float)
    playing_changed = Signal(bool)
    heard = Signal(float, float)  # A stretch that has left the device, with any silence skipped in it.
    loaded = Signal()
    manner_changed = Signal()
    failed = Signal(object)  # The NoSound that says why nothing plays.

    def __init__(self, system: SoundSystem, settings: Preferences, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.sound: Sound | None = None
        self.position = 0.0
        self.playing = False
        self.manner = Manner(
            _allowed_speed(settings.get("playback.speed", 1.0)),
            settings.get("playback.skip_silences", False),
            settings.get("playback.level", True),
        )
        self.outlet = Outlet(system, settings, self)
        self.outlet.broke.connect(self._interrupt)
        self._settings = settings
        self._began, self._until = 0.0, math.inf
        self._ticker = QTimer(self, interval=30, timerType=Qt.TimerType.PreciseTimer)
        self._ticker.timeout.connect(self.follow)

    @property
    def duration(self) -> float:
        return self.sound.duration if self.sound else 0.0

    @property
    def speed(self) -> float:
        return self.manner.speed

    def load(self, sound: Sound | None, position: float = 0.0) -> None:
        """What is still unreported of the earlier sound is dropped, since the editor has moved on."""
        self._halt()
        self.sound = sound
        self.position = self._within(position)
        self.loaded.emit()
        self.moved.emit(self.position)

    def play(self, start: float | None = None) -> None:
        if start is not None or not self.playing:
            self._run(self.position if start is None else start, math.inf)

    def play_span(self, start: float, end: float) -> None:
        """Plays all of it, silences included, and stops."""
        self._run(start, end)

    def pause(self) -> None:
        """Steps back, though not beyond where this run began, so that the last words are heard again."""
        if self.playing:
            self.stop()
            step = self._settings.get("playback.step_back", STEP_BACK_SECONDS)
            self._move(max(self.position - step, self._began))

    def stop(self) -> None:
        self._catch_up()
        self._halt()

    def toggle(self) -> None:
        if self.playing:
            self.pause()
        else:
            self.play()

    def seek(self, seconds: float) -> None:
        if self.playing:
            self._run(seconds, math.inf)
        else:
            self._move(seconds)

    def skip(self, seconds: float) -> None:
        self._catch_up()
        self.seek(self.position + seconds)

    def change(self, **changes: Any) -> None:
        """Sets fields of the `Manner` and remembers them. Playback goes on from where the device is."""
        manner = replace(self.manner, **changes)
        self.manner = replace(manner, speed=_allowed_speed(manner.speed))
        for name in changes:
            self._settings.set(f"playback.{name}", getattr(self.manner, name))
        if (feed := self.outlet.feed) and (stream := self.outlet.stream):
            began = self._began
            self._advance(feed.position_at(stream.now() + stream.latency))
            self._run(self.position, self._until)
            self._began = began
        self.manner_changed.emit()

    def follow(self) -> None:
        """Catches up with the device. A timer calls this during playback."""
        self._catch_up()
        if self.outlet.feed and self.outlet.feed.finished:
            self._halt()

    def _run(self, start: float, end: float) -> None:
        self._catch_up()
        start = self._within(start)
        if self.sound is None or start >= min(end, self.duration):
            self._halt()
            self._move(start)
            return
        try:
            stream = self.outlet.open()
        except NoSound as problem:
            self._halt()
            self._move(start)
            self.failed.emit(problem)
            return
        manner = self.manner if end == math.inf else replace(self.manner, skip_silences=False)
        self.outlet.switch(Feed(self.sound, start, end, manner, stream.rate))
        self._began, self._until = start, end
        self._move(start)
        if self.outlet.feed and not self.playing:
            self.playing = True
            self._ticker.start()
            self.playing_changed.emit(True)

    def _catch_up(self) -> None:
        if self.outlet.feed and self.outlet.stream:
            self._advance(self.outlet.feed.position(self.outlet.stream.now()))

    def _advance(self, reached: float) -> None:
        if reached > self.position:
            before, self.position = self.position, reached
            self.heard.emit(before, reached)
            self.moved.emit(self.position)

    def _move(self, seconds: float) -> None:
        self.position = self._within(seconds)
        self.moved.emit(self.position)

    def _halt(self) -> None:
        self.outlet.switch(None)
        if self.playing:
            self.playing = False
            self._ticker.stop()
            self.playing_changed.emit(False)

    def _interrupt(self, problem: NoSound) -> None:
        self.outlet.close()  # First, to drop what the device still holds: nobody hears that.
        self.pause()
        self.failed.emit(problem)

    def _within(self, seconds: float) -> float:
        return min(max(seconds, 0.0), self.duration)


def _allowed_speed(speed: float) -> float:
    return round(min(FASTEST, max(SLOWEST, speed)), 2)
