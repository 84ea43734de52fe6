from engine.draft import Risk, Word, mark_reason


def test_a_mark_is_loud_by_its_own_probability():
    assert Word("fifteen", 0, 1, 0.99, risk=Risk.NUMBER, risk_probability=0.4).loud
    assert not Word("fifteen", 0, 1, 0.5, risk=Risk.NUMBER, risk_probability=0.01).loud
    assert not Word("the", 0, 1, 0.1).loud


def test_a_stored_mark_without_a_probability_goes_by_its_confidence():
    assert Word("fifteen", 0, 1, 0.5, risk=Risk.NUMBER).loud
    assert not Word("fifteen", 0, 1, 0.99, risk=Risk.NUMBER).loud


def test_the_reason_names_the_rival_of_the_most_urgent_mark():
    figure = Word("fifteen", 0, 1, risk=Risk.NUMBER, risk_probability=0.4, rival="fifty")
    unit = Word("units", 1, 2, risk=Risk.NUMBER, risk_probability=0.01)
    assert mark_reason([unit, figure]) == "may be fifty"
    assert mark_reason([unit]) == "check the number or unit"
    assert mark_reason([Word("the", 0, 1)]) is None


def test_every_kind_of_mark_has_a_reason():
    assert all(mark_reason([Word("x", 0, 1, risk=risk)]) for risk in Risk)
