"""The output device and the sizes of the playback steps."""

from PySide6.QtWidgets import QComboBox, QDoubleSpinBox

from gui.context import Context
from gui.dialogs import Dialog
from gui.playback.controls import SKIP_SECONDS
from gui.playback.output import Output
from gui.playback.player import STEP_BACK_SECONDS


class SoundDialog(Dialog):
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
