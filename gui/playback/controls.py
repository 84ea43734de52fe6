"""The playback actions, which work on every screen, and the dialog that sets them up."""

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox

from gui.common.context import Context
from gui.common.dialogs import Dialog
from gui.sound.outlet import Rerouted
from gui.sound.output import NoSound, Output
from gui.sound.player import STEP_BACK_SECONDS

SKIP_SECONDS = 3.0
SPEED_STEP = 0.1

_NEED_SOUND = ("playback.toggle", "playback.back", "playback.forward", "playback.start")


class SoundDialog(Dialog):
    """The choice of sound device, and how far the keys step."""

    def __init__(self, context: Context) -> None:
        super().__init__(context.window, "Sound")
        self._context = context
        self._outlet = context.player.outlet
        self._outputs: list[Output | None] = [None]
        self._steps: dict[str, QDoubleSpinBox] = {}
        self.device = QComboBox()
        self.device.addItem("The system’s choice")
        if chosen := self._outlet.chosen:
            self._add(chosen)
            self.device.setCurrentIndex(1)
        self._first_choice = self.device.currentIndex()
        self.form.addRow("&Play through", self.device)
        self._add_step("&Step back on pause", "playback.step_back", STEP_BACK_SECONDS, 0)
        self._add_step("&Back and forward by", "playback.skip", SKIP_SECONDS, 0.5)
        context.player.pause()
        self._outlet.close()  # Devices can be listed afresh only while none is open.
        context.background.run(self._outlet.system.outputs, done=self._list, failed=self.complain, owner=self)

    def accept(self) -> None:
        for name, field in self._steps.items():
            self._context.settings.set(name, field.value())
        if self.device.currentIndex() != self._first_choice:
            self._outlet.choose(self._outputs[self.device.currentIndex()])
            self._context.notices.dismiss("sound")
        super().accept()

    def _add_step(self, text: str, name: str, default: float, least: float) -> None:
        field = self._steps[name] = QDoubleSpinBox(suffix=" s", decimals=1, singleStep=0.5)
        field.setRange(least, 30)
        field.setValue(self._context.settings.get(name, default))
        self.form.addRow(text, field)

    def _add(self, output: Output) -> None:
        self._outputs.append(output)
        self.device.addItem(output.name)

    def _list(self, outputs: list[Output]) -> None:
        chosen = self._outlet.chosen
        # The same device on another port is another choice.
        others = [
            output
            for output in outputs
            if not chosen or output.device != chosen.device or (output.port and output.name != chosen.name)
        ]
        for output in others:
            self._add(output)
        if chosen and others == outputs:
            self.device.setItemText(1, f"{self.device.itemText(1)} (not connected)")


class PlaybackControls(QObject):
    """The playback actions, kept in step with the player."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._context = context
        self._player = context.player
        self._register()
        self._player.loaded.connect(self._show_state)
        self._player.playing_changed.connect(self._show_state)
        self._player.manner_changed.connect(self._show_state)
        self._player.failed.connect(self._explain)
        self._show_state()

    def look_for_devices(self) -> None:
        """Starts the sound system ahead of the first key press, and says so if there is none."""
        self._context.background.run(self._player.outlet.system.outputs, failed=self._explain)

    def _register(self) -> None:
        actions, player = self._context.actions, self._player
        zoom = self._context.zoom_requested.emit
        groups: list[list[tuple]] = [
            [
                ("toggle", "&Play or pause", ("F9", "Ctrl+Space"), self._toggle, "play"),
                ("back", "&Back", "F7", lambda: self._skip(-1), "back"),
                ("forward", "&Forward", "F8", lambda: self._skip(1), "forward"),
                ("start", "Go to the s&tart of the recording", "Shift+F7", lambda: player.seek(0), ""),
            ],
            [
                ("slower", "S&lower", "F5", lambda: self._set_speed(player.speed - SPEED_STEP), "slower"),
                ("faster", "F&aster", "F6", lambda: self._set_speed(player.speed + SPEED_STEP), "faster"),
                ("normal", "&Normal speed", "Shift+F5", lambda: self._set_speed(1.0), ""),
            ],
            [
                ("skip", "&Skip silences", "Shift+F6", lambda on: player.change(skip_silences=on), "silence"),
                ("level", "L&evel quiet audio", "Shift+F9", lambda on: player.change(level=on), "level"),
            ],
            [
                ("zoom_in", "Zoom the waveform &in", "Ctrl+9", lambda: zoom(1), ""),
                ("zoom_out", "Zoom the waveform &out", "Ctrl+8", lambda: zoom(-1), ""),
            ],
        ]
        for group in groups:
            for name, text, keys, slot, icon in group:
                checkable = name in ("skip", "level")
                actions.add(
                    f"playback.{name}", text, keys, slot, menu="Playback", icon=icon, checkable=checkable
                )
            actions.separator("Playback")
        actions.add("playback.sound", "&Sound…", "F12", self._choose_sound, menu="Settings", icon="headset")
        actions["playback.toggle"].setAutoRepeat(False)

    def _toggle(self) -> None:
        if not self._player.playing and self._player.position >= self._player.duration:
            key = self._context.actions.key_text("playback.start")
            self._context.notices.status(f"This is the end of the recording. {key} goes to its start.")
        self._player.toggle()

    def _skip(self, direction: int) -> None:
        self._player.skip(direction * self._context.settings.get("playback.skip", SKIP_SECONDS))

    def _set_speed(self, speed: float) -> None:
        self._player.change(speed=speed)
        self._context.notices.status(f"Speed {self._player.speed:.1f}×")

    def _choose_sound(self) -> None:
        SoundDialog(self._context).ask()

    def _show_state(self) -> None:
        actions, player = self._context.actions, self._player
        for id in _NEED_SOUND:
            actions[id].setEnabled(player.sound is not None)
        actions["playback.toggle"].setIcon(self._context.theme.icon("pause" if player.playing else "play"))
        actions["playback.skip"].setChecked(player.manner.skip_silences)
        actions["playback.level"].setChecked(player.manner.level)
        if player.playing:
            self._context.notices.dismiss("sound")

    def _explain(self, problem: Exception) -> None:
        button = None
        if isinstance(problem, Rerouted) and (output := problem.now):
            button = ("Play there", lambda: self._play_on(output))
        text = str(problem) if isinstance(problem, NoSound) else f"The sound system failed. {problem}"
        self._context.notices.warn(text, button, key="sound")

    def _play_on(self, output: Output) -> None:
        self._player.outlet.agree(output)
        self._player.play()
