def test_a_notice_is_plain_text_and_leaves_by_key(window, qtbot):
    window.context.notices.error("<b>Smith</b> & co")
    assert window.notice_bar.isVisible()
    assert window.notice_bar.text.text() == "<b>Smith</b> & co"
    qtbot.keySequence(window, "Ctrl+Shift+X")
    assert not window.notice_bar.isVisible()
