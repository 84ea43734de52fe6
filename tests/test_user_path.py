import pytest
from hypothesis import given
from hypothesis import strategies as st

from installer.user_path import changed

OURS = r"C:\Users\Ann\Programs\Earmark\bin"


@given(st.text(alphabet='C:\\%a; "', max_size=20))
def test_installing_twice_and_uninstalling_leaves_the_path_as_it_was(path):
    added = changed(path, OURS, add=True)
    assert added.split(";")[-1] == OURS
    assert changed(added, OURS, add=True) == added
    assert changed(added, OURS, add=False) == path


@pytest.mark.parametrize("written", [OURS, OURS.upper(), OURS + "\\"])
def test_our_folder_is_known_however_it_is_written(written):
    path = rf"C:\a;{written};{OURS}2"
    assert changed(path, OURS, add=True) == path
    assert changed(path, OURS, add=False) == rf"C:\a;{OURS}2"
