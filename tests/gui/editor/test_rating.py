from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from tests.gui.editor.conftest import answering


def test_a_dictation_is_rated_by_keys(bench):
    number, shown = bench.open(), []

    def rate(keys):
        def answer(dialog):
            shown.append(dialog.score.value())
            QTest.keyClicks(dialog.score, keys)
            QTest.keyClick(dialog.score, Qt.Key.Key_Return)

        answering(answer)
        bench.window.activateWindow()
        bench.wait(bench.window.isActiveWindow)
        bench.press("Ctrl+Shift+G")

    rate("10")
    bench.wait(lambda: bench.workspace.ratings.own(number) == 10)
    rate("0")
    bench.wait(lambda: bench.workspace.ratings.own(number) is None)
    assert shown == [0, 10]
