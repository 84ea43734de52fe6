import re
from decimal import Decimal

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from engine.text.numbers import cardinal, say_number

CLEAR = {
    "there is a three quarters inch scar": "3/4",
    "she takes percocet seven five three twenty five": "7.5/325",
    "decadron four four two two one one": "4, 4, 2, 2, 1, 1",
    "synthroid one twenty five micrograms": "125 mcg",
    "he came back forty eight hours later": "48 hours",
    "she had a fever for twenty two days": "22 days",
    "she quit twenty five years ago": "25 years",
    "pressure is one twenty over eighty": "120/80",
    "pressure is one oh five over sixty two": "105/62",
    "pulse is one ten": "110",
    "platelets were a hundred and twenty five thousand": "125,000",
    "it is between one hundred and one hundred twenty": "between 100 and 120",
    "give fifteen hundred milligrams": "1500 mg",
    "give point five milligrams": "0.5 mg",
    "give fifty uh milligrams b i d": "50 mg b.i.d.",
    "take two two hundred milligram tablets": "two 200",
    "a sixty seven year old man": "67-year-old",
    "it measures three by four centimeters": "3 x 4 cm",
    "it measures three centimeters by four centimeters": "3 cm x 4 cm",
    "a bulge at l four l five and l five s one": "L4-L5 and L5-S1",
    "a bulge at c five six": "C5-6",
    "closed with two oh vicryl": "2-0 Vicryl",
    "closed with number three to zero nylon": "#3-0 nylon",
    "take it q four to six hours prn": "q.4-6h. p.r.n.",
    "alert and oriented times three": "x3",
    "strength is five out of five": "5/5",
    "strength is four plus over five": "4+/5",
    "with one to one hundred thousand epinephrine": "1:100,000",
    "about two and a half years ago": "2-1/2 years",
    "glucose is ninety milligrams per deciliter": "90 mg/dL",
    "seen on january twenty two thousand ten": "January 20, 2010",
    "seen on june fifth nineteen ninety": "June 5, 1990",
    "seen on march twenty first": "March 21st",
    "born three four nineteen fifty five": "03/04/1955",
    "surgery in twenty nineteen": "in 2019",
    "she arrived at ten thirty a m": "10:30 a.m.",
    "sugars are in the one twenties": "120s",
    "the record is four seven oh two nine": "47029",
    "vision is twenty twenty": "20/20",
    "her a one c is seven point two percent": "A1c is 7.2%",
    "increase from five to ten milligrams": "from 5 to 10 mg",
    "give five hundred over thirty minutes": "500 over 30 minutes",
    "the one on the left is larger": "The one on the left",
    "at this point two sutures were placed": "point",
    "it was done on june ninth oh six": "June 9, '06",
    "give two and a half milligrams": "2.5 mg",
    "pressure is one thirty to one forty over seventy to eighty": "130-140/70-80",
    "next number four oh vicryl was used": "#4-0 Vicryl",
    "she may take it": "may take",
    "the temperature fell to minus twenty": "minus 20",
}

AMBIGUOUS = {
    "with four fourteen millimeters screws": "four 14",
    "take two twenty milligram tablets": "two 20",
    "lasix forty one tablet daily": "40",
    "lasix forty two tablets daily": "40, two",
    "at this point five milliliters were injected": "5 mL",
    "digoxin zero point five two times a day": "0.5",
    "keflex five hundred four times a day": "500",
    "keflex number thirty one po daily": "#31",
    "to a point two centimeters above it": "2 cm",
    "the dose is fifteen no fifty milligrams": "50 mg",
    "it is between one hundred and twenty": "120",
    "pulse eighty two days later": "82",
    "his hematocrit was thirty one week ago": "30, one",
    "pressure one twenty over eighty two hours into it": "82",
    "the counts were twelve fifteen": "12",
}


@pytest.mark.parametrize(("spoken", "written"), CLEAR.items())
def test_figures_are_written_as_the_trade_writes_them(draft, spoken, written):
    report, marked = draft(spoken)
    assert written in re.sub(r"-(?=mg|cm)", " ", report).replace(", and", " and")
    assert not marked


@pytest.mark.parametrize(("spoken", "written"), AMBIGUOUS.items())
def test_what_can_be_read_two_ways_is_marked(draft, spoken, written):
    report, marked = draft(spoken)
    assert written in report
    assert marked


amounts = st.integers(0, 2000).map(str) | st.integers(0, 10**7).map("{:,}".format)
amounts |= st.from_regex(r"(0|[1-9][0-9]{0,2})\.[0-9]{1,3}", fullmatch=True)


def values(report):
    return [Decimal(number.replace(",", "")) for number in re.findall(r"\d[\d,]*(?:\.\d+)?", report)]


@settings(max_examples=300)
@example(amount="1501", unit="milligrams")
@given(amounts, st.sampled_from(["milligrams", "units", "centimeters", "milliliters"]))
def test_no_way_of_saying_an_amount_changes_it(draft, amount, unit):
    for way, share in say_number(amount):
        if share > 0.05:
            report, marked = draft(f"she was given {way} {unit} yesterday")
            assert values(report) == values(amount) or (marked and "hundred" not in way), report


@settings(max_examples=200)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["sodium", "and then", "comma", "period", "to", "over", "by"]),
            st.integers(11, 999),
        ),
        min_size=1,
        max_size=6,
    )
)
def test_a_run_of_values_keeps_each_in_order(draft, said):
    report, marked = draft("results " + " ".join(f"{word} {cardinal(value)}" for word, value in said))
    assert values(report) == [value for _, value in said], (report, marked)


@pytest.mark.parametrize(
    ("spoken", "figure"),
    [
        ("he weighs one eighty two pounds", "182 pounds"),
        ("weight is two fifteen pounds", "215 pounds"),
        ("heart rate one ten beats per minute", "110 beats"),
    ],
)
def test_a_unit_does_not_part_the_hundreds_of_a_measure(draft, spoken, figure):
    assert figure in draft(spoken)[0]
