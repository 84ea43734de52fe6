import pytest

from engine.report.safety import unsafe_forms


@pytest.mark.parametrize(
    ("written", "forms"),
    [
        ("insulin 10 U and 4u, heparin 900 U/hr", ["U", "u", "U"]),
        ("vitamin D 400 IU", ["IU"]),
        ("one QD, one q.d., one qod, one Q.O.D.", ["QD", "q.d.", "qod", "Q.O.D."]),
        ("MS 2 mg, MSO4 2 mg, MgSO4 2 g", ["MS", "MSO4", "MgSO4"]),
        ("Coumadin 5.0 mg, 2.50mg, 1.0-2 mL", ["5.0", "2.50", "1.0"]),
        ("Ativan .5 mg, .25% Marcaine", [".5", ".25"]),
        ("potassium 4.0 mEq/L, calcium 9.0 mg/dL, hemoglobin 12.0 g, PSA 4.0 ng/mL, a 2.0 cm mass", []),
        ("AST 40 U/L, TSH 2 IU/mL, q.i.d., Ms. Lee, MS Contin, 40 ms, a U-shaped flap, 10 mg, 0.5 mg", []),
    ],
)
def test_typed_forms_are_found(written, forms):
    assert [written[start:end] for start, end, _ in unsafe_forms(written)] == forms


@pytest.mark.parametrize(
    ("spoken", "written"),
    [
        ("aspirin q d", "daily"),
        ("aspirin qd", "daily"),
        ("aspirin q day", "daily"),
        ("prednisone q o d", "every other day"),
        ("insulin ten u", "10 units"),
        ("vitamin d four hundred i u", "400 international units"),
        ("coumadin five point zero milligrams", "5 mg"),
        ("coumadin two point five zero milligrams", "2.5 mg"),
        ("insulin one point zero units", "1 units"),
        ("coumadin one point zero to two point zero milligrams", "1-2 mg"),
        ("potassium is four point zero", "4.0"),
        ("calcium is nine point zero milligrams per deciliter", "9.0 mg/dL"),
        ("it measures two point zero centimeters", "2.0 cm"),
    ],
)
def test_spoken_forms_are_written_safely(draft, spoken, written):
    report, marked = draft(spoken)
    assert written in report
    assert not marked and not unsafe_forms(report)


@pytest.mark.parametrize(
    ("spoken", "marked"),
    [("he was given ms", "MS"), ("he has m s", "MS"), ("he was given m g s o four", "magnesium sulfate")],
)
def test_ambiguous_ones_are_marked(draft, spoken, marked):
    assert draft(spoken)[1] == [marked]
