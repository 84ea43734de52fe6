"""What the Models screen asks about other speech models."""

from PySide6.QtWidgets import QComboBox, QFileDialog, QHBoxLayout, QLineEdit, QPushButton, QWidget

from engine.acoustic.sources import check_name
from engine.office.setups import BUILT_IN_NAMES
from engine.office.speech_models import add_source
from gui.models.dialogs import Job, ModelJobDialog
from gui.widgets import label

_ABOUT = (
    "Any CTC model, by its name on the Hugging Face hub or from a folder. It is downloaded once and runs on "
    "this PC. Drafts stay with the built-in speech model until you choose this one."
)


class SpeechModelDialog(ModelJobDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, "Add a speech model", "Add")
        self.setMinimumWidth(560)
        self.model = QLineEdit(placeholderText="facebook/wav2vec2-base-960h")
        self.model.setAccessibleName("Model")
        browse, row, caption = QPushButton("&Folder…", autoDefault=False), QHBoxLayout(), label("&Model")
        browse.clicked.connect(self._browse)
        row.addWidget(self.model, 1)
        row.addWidget(browse)
        caption.setBuddy(self.model)
        self.form.addRow(caption, row)
        self.body.insertWidget(0, label(_ABOUT, "muted", wrap=True))
        self.model.setFocus()

    def job(self) -> Job:
        check_name(text := self.model.text().strip())
        return add_source, text

    def _browse(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "The folder with the model's config.json"):
            self.model.setText(folder)


def language_model_list(names: list[str], chosen: str) -> QComboBox:
    listed = QComboBox()
    for name in (*names, *BUILT_IN_NAMES):
        listed.addItem(BUILT_IN_NAMES.get(name, name), name)
    listed.setCurrentIndex(max(0, listed.findData(chosen)))
    return listed
