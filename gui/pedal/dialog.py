"""“Press each pedal”: learns a pedal that has no preset, or another order of pedals."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QDialogButtonBox

from engine.errors import EarmarkError
from gui.common.actions import objection, pressed_key, readable
from gui.common.context import Context
from gui.common.dialogs import Dialog
from gui.common.widgets import label, set_role
from gui.pedal import devices as usb
from gui.pedal.devices import PRESETS, LayoutLearner, Pedal, PedalLayout

SETTLE_MILLISECONDS = 300


class PedalDialog(Dialog):
    """Chooses the foot control, and learns its pedals."""

    catches_keys = True

    def __init__(self, context: Context) -> None:
        super().__init__(context.window, "Foot pedal", ok="Save")
        self._context = context
        self._reader: usb.PedalReader | None = None
        self._devices: list[usb.Device] = []
        self._learner = LayoutLearner()
        self._keys: dict[Pedal, str] = {}
        self._waiting: list[Pedal] = []
        self._taught = self._forgotten = False
        # What a device reports before anyone could have pressed it is its state of rest.
        self._settling = QTimer(self, singleShot=True, interval=SETTLE_MILLISECONDS)
        purpose = "Plays and winds the audio by foot. Choose your pedal, then teach it with Press each pedal."
        self.form.addRow(label(purpose, "muted", wrap=True))
        self.device = QComboBox()
        self.device.addItem("A pedal that types keys")
        self.form.addRow("Pe&dal", self.device)
        self.states = {pedal: label() for pedal in Pedal}
        for pedal, state in self.states.items():
            self.form.addRow(pedal.capitalize(), state)
        self.latch = QCheckBox("&Tap to play and tap to pause, instead of holding")
        self.latch.setChecked(context.settings.get("pedal.latch", False))
        self.body.addWidget(self.latch)
        self.complaint.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        for text, slot in (("&Press each pedal", self.teach), ("&Forget", self._forget)):
            self.buttons.addButton(text, QDialogButtonBox.ButtonRole.ResetRole).clicked.connect(slot)
        self.device.currentIndexChanged.connect(self._show_stored)
        self.device.setFocus()
        self._show_stored()
        context.background.run(usb.devices, done=self._list, failed=self.complain, owner=self)

    @property
    def chosen(self) -> usb.Device | None:
        return self._devices[self.device.currentIndex() - 1] if self.device.currentIndex() else None

    def teach(self) -> None:
        self._show_stored()
        self._learner, self._keys, self._waiting = LayoutLearner(), {}, list(Pedal)
        for pedal in Pedal:
            self._state(pedal, "", "muted")
        if device := self.chosen:
            self._reader = usb.PedalReader([(device.vendor, device.product)], self)
            self._reader.connected.connect(self._settle)
            self._reader.reported.connect(self._take_report)
            self._reader.refused.connect(self._refused)
            self._reader.start()
        else:
            self.setFocus()
        self._prompt()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = pressed_key(event)
        if self.chosen or not self._waiting or key in ("", "Esc"):
            super().keyPressEvent(event)
        elif reason := objection(key):
            self.complain(f"{reason} Set the pedal to send a key such as F13, with its maker’s program.")
        elif key not in self._keys.values():
            self._keys[self._waiting[0]] = key
            holders = [each.name for each in self._context.actions.entries.values() if key in each.keys]
            self._learned(readable(key) + (f", in place of “{holders[0]}”" if holders else ""))

    def accept(self) -> None:
        if self._waiting:
            self.complain(f"Press the pedal for {self._waiting[0]} first, or cancel.")
            return
        settings = self._context.settings
        settings.set("pedal.latch", self.latch.isChecked())
        if self._forgotten:
            settings.set("pedal.layout", {})
            settings.set("pedal.keys", {})
        if self._taught and (device := self.chosen):
            layout = PedalLayout(device.name, device.vendor, device.product, self._learner.bits())
            settings.set("pedal.layout", layout.to_settings())
        elif self._taught:
            settings.set("pedal.keys", self._keys)
        super().accept()

    def done(self, result: int) -> None:
        self._stop_reading()
        super().done(result)

    def _list(self, devices: list[usb.Device]) -> None:
        self._devices = devices
        if not devices:
            self.body.insertWidget(
                0, label("No USB pedal was found. If you have one, plug it in first.", "muted")
            )
        self.device.addItems([device.name for device in devices])
        known = next((number for number, device in enumerate(devices, 1) if self._source(device)), 0)
        if not self._waiting:
            self.device.setCurrentIndex(known)

    def _source(self, device: usb.Device) -> str:
        learned = (
            None
            if self._forgotten
            else PedalLayout.from_settings(self._context.settings.get("pedal.layout", {}))
        )
        for layout in (learned, *PRESETS):
            if layout and (layout.vendor, layout.product) == (device.vendor, device.product):
                return "As you set it" if layout is learned else f"Preset for {layout.name}"
        return ""

    def _show_stored(self) -> None:
        self._stop_reading()
        self._waiting, self._taught = [], False
        self.complain("")
        keys: dict[str, str] = {} if self._forgotten else self._context.settings.get("pedal.keys", {})
        for pedal in Pedal:
            known = self._source(self.chosen) if self.chosen else readable(str(keys.get(pedal, "")))
            self._state(pedal, known or "Not set", "" if known else "muted")

    def _forget(self) -> None:
        self._forgotten = True
        self._show_stored()

    def _settle(self) -> None:
        self.complain("")
        self._settling.start()

    def _refused(self, device: usb.Device) -> None:
        self.complain(usb.refusal(device))

    def _take_report(self, report: bytes) -> None:
        try:
            if self._settling.isActive():
                self._learner.rest = report
            elif self._waiting and self._learner.take_report(self._waiting[0], report):
                self._learned("Learned")
        except EarmarkError as error:
            self.complain(error)

    def _learned(self, text: str) -> None:
        self.complain("")
        self._state(self._waiting.pop(0), text, "good")
        self._prompt()

    def _prompt(self) -> None:
        if self._waiting:
            self._state(self._waiting[0], "Press and release this pedal now", "heading")
        else:
            self._taught = True
            self.ok_button.setFocus()

    def _state(self, pedal: Pedal, text: str, role: str) -> None:
        self.states[pedal].setText(text)
        set_role(self.states[pedal], role)

    def _stop_reading(self) -> None:
        if self._reader:
            self._reader.close()
            self._reader = None
