"""A folder of doctors' folders, and the count of what came."""

import pytest

from engine.office.importing.batch import Batch, survey
from tests.recordings import write_noise


def put(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        write_noise(root / name) if name.endswith(".wav") else (root / name).write_text(f"Text of {name}.")


@pytest.mark.parametrize(
    ("file", "doctor"),
    [
        ("Katz/a.wav", "Katz"),
        ("Katz/2026/March/a.txt", "Katz"),
        ("Katz/Nora Quill/a.wav", "Katz"),
        ("Old reports/2026-03/van_der_Berg/a.txt", "van der Berg"),
        ("Cardiology/Dr. Ng/a.wav", "Dr. Ng"),
        ("Cardiology/lee/a.wav", "Dr. Lee"),
        ("reports/other/a.txt", "Unassigned"),
        ("a.wav", None),
    ],
)
def test_the_folder_that_names_the_doctor(workspace, tmp_path, file, doctor):
    workspace.doctors.add("Dr. Lee")
    put(tmp_path / "Downloads", file)
    assert list(survey(workspace, [tmp_path / "Downloads"]).doctors.values()) == [doctor]


def test_each_doctor_gets_their_own_and_a_typed_name_overrides_the_folders(workspace, tmp_path):
    put(tmp_path, "in/Katz/a.wav", "in/Katz/a.truth.txt", "in/Katz/b.txt", "in/Ng/c.txt", "more/Wu/d.txt")
    assert str(survey(workspace, [tmp_path / "in"])) == "1 recording, 1 truth file, 2 reports"
    outcome = Batch(workspace, None).run([tmp_path / "in" / "Katz", tmp_path / "in" / "Ng"])
    assert (
        str(outcome)
        == "Imported 1 recording and 2 reports. 1 truth file came with them. New doctors: Katz, Ng."
    )
    Batch(workspace, "Dr. Ng").run([tmp_path / "more"])
    assert {name: workspace.reports.count(name) for name in workspace.doctors.names()} == {"Katz": 1, "Ng": 2}


def test_truths_that_come_later_are_counted(workspace, tmp_path):
    put(tmp_path, "in/a.wav", "in/b.wav")
    Batch(workspace, "Katz").run([tmp_path / "in"])
    put(tmp_path, "in/a.truth.txt", "in/b.truth.txt")
    outcome = Batch(workspace, "Katz").run([tmp_path / "in"])
    assert str(outcome) == "Imported 2 truth files. The texts finished 2 jobs already in the workspace."


def test_no_name_of_a_folder_stops_an_import(workspace, tmp_path):
    put(tmp_path / "in", *(f"{name}/a.txt" for name in ("x" * 240, "___", "Ng\tWu", "李", "100%'; --")))
    outcome = Batch(workspace, None).run([tmp_path / "in"])
    assert (outcome.reports, outcome.problems) == (5, [])
    assert {"Ng Wu", "李", "x" * 200} < set(workspace.doctors.names())
