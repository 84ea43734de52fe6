"""Turns pedal presses into playback: hold to play, hold to wind."""

from typing import cast

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtGui import QGuiApplication, QKeyEvent, QWindow

from gui.common.actions import objection, pressed_key
from gui.common.context import Context
from gui.pedal.devices import PRESETS, Device, Pedal, PedalLayout, PedalReader, refusal
from gui.pedal.dialog import PedalDialog

# A held pedal winds at five times real time.
WIND_SECONDS = 1.0
WIND_EVERY_MILLISECONDS = 200

_WINDING = {Pedal.REWIND: -1, Pedal.FORWARD: 1}


class PedalControl(QObject):
    """Drives the player from a USB pedal, or from one that types keys."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.device: Device | None = None
        self._context, self._player = context, context.player
        self._held: frozenset[Pedal] = frozenset()
        self._keys_down: dict[int, Pedal] = {}
        self._reader: PedalReader | None = None
        self._resume = False
        self._winder = QTimer(self, interval=WIND_EVERY_MILLISECONDS)
        self._winder.timeout.connect(self._wind)
        context.actions.add(
            "pedal.set_up", "Foot &pedal…", "Shift+F12", self._ask, menu="Settings", icon="pedal"
        )
        context.closing.connect(self.stop)
        self._listen_to(context.window.windowHandle())
        cast(QGuiApplication, QGuiApplication.instance()).focusWindowChanged.connect(self._listen_to)
        self.start()

    def start(self) -> None:
        settings = self._context.settings
        learned = PedalLayout.from_settings(settings.get("pedal.layout", {}))
        self._layouts = {(each.vendor, each.product): each for each in (*PRESETS, learned) if each}
        stored: dict[str, object] = settings.get("pedal.keys", {})
        keys = {str(stored[pedal]): pedal for pedal in Pedal if pedal in stored}
        self._keys = {key: pedal for key, pedal in keys.items() if not objection(key)}
        self._reader = PedalReader(list(reversed(self._layouts)), self)
        self._reader.connected.connect(self._connected)
        self._reader.refused.connect(self._refused)
        self._reader.reported.connect(self._reported)
        self._reader.lost.connect(self._lost)
        self._reader.start()

    def stop(self) -> None:
        if self._reader:
            self._reader.close()
        self._reader = self.device = None
        self._let_go()

    def hold(self, held: frozenset[Pedal]) -> None:
        """`held` are the pedals that are down now."""
        pressed, released, self._held = held - self._held, self._held - held, held
        latching = self._context.settings.get("pedal.latch", False)
        winding = held & _WINDING.keys()
        if Pedal.PLAY in released and not latching:
            self._resume = False
            self._player.pause()
        if Pedal.PLAY in pressed:
            if winding:
                self._resume = True
            elif latching:
                self._player.toggle()
            else:
                self._player.play()
        if pressed & _WINDING.keys():
            self._resume |= self._player.playing
            self._player.stop()
            self._wind()
            self._winder.start()
        elif not winding:
            self._winder.stop()
            if self._resume:
                self._resume = False
                self._player.play()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Pedals that type keys. A shortcut would not do, since it never learns of the release."""
        if not (self._keys and self._reader):
            return False
        if event.type() == QEvent.Type.FocusOut and self._keys_down:
            self._let_go()
        if not isinstance(event, QKeyEvent):
            return False
        pedal = self._keys_down.get(event.key()) or self._keys.get(pressed_key(event))
        if pedal is None:
            return False
        event.accept()
        if event.type() != QEvent.Type.ShortcutOverride and not event.isAutoRepeat():
            self._keys_down.pop(event.key(), None)
            if event.type() == QEvent.Type.KeyPress:
                self._keys_down[event.key()] = pedal
            self.hold(frozenset(self._keys_down.values()))
        return True

    def _listen_to(self, window: QWindow | None) -> None:
        if window:
            window.installEventFilter(self)

    def _let_go(self) -> None:
        self._keys_down.clear()
        self._resume = False
        self.hold(frozenset())

    def _wind(self) -> None:
        self._player.skip(WIND_SECONDS * sum(_WINDING.get(pedal, 0) for pedal in self._held))

    def _connected(self, device: Device) -> None:
        self.device = device
        self._context.notices.dismiss("pedal")
        self._context.notices.status(f"Foot pedal connected: {device.name}")

    def _refused(self, device: Device) -> None:
        self._context.notices.warn(refusal(device), ("Foot pedal…", self._ask), key="pedal")

    def _reported(self, report: bytes) -> None:
        if self.device:
            self.hold(self._layouts[self.device.vendor, self.device.product].held(report))

    def _lost(self) -> None:
        self.device = None
        self._let_go()
        self._context.notices.status("The foot pedal was unplugged.")

    def _ask(self) -> None:
        self.stop()
        try:
            PedalDialog(self._context).ask()
        finally:
            self.start()
