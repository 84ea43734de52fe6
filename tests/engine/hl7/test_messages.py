from datetime import date, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.hl7.messages import (
    MAX_MESSAGE_BYTES,
    AckCode,
    BadMessage,
    Message,
    acknowledge,
    read_acknowledgement,
    read_time,
    segment,
    split_messages,
    write_message,
)

HEADER = "MSH|^~\\&|PM|CLINIC|EARMARK|OFFICE|20270104||ADT^A04|M1|P|2.3||||||"
texts = st.text(st.sampled_from('|^~\\&"\r\n\x0b\x1c\t FXé李.') | st.characters(codec="utf-8"))


@settings(derandomize=True, deadline=None)
@given(texts, texts, texts)
def test_any_text_comes_back_as_it_went_in(family, given_name, other):
    fields = {3: [(other, None, None, (family, other)), "2"], 5: (family, given_name), 6: "end"}
    message = Message(write_message({9: ("ADT", "A08")}, [segment("PID", fields)]))
    assert [each.name for each in message.segments] == ["MSH", "PID"]
    assert (message.get("PID", 5), message.get("PID", 5, 2)) == (family, given_name)
    assert (message.get("PID", 3), message.get("PID", 3, 4, 2)) == (other, other)
    assert message.all("PID")[0].get(3, repetition=2) == "2"


def test_what_is_written_is_the_standards_own_form():
    fields = {1: 1, 5: ("A|B^C~D\\E&F", "李"), 7: date(980, 2, 1), 8: '""'}
    assert segment("PID", fields) == 'PID|1||||A\\F\\B\\S\\C\\R\\D\\E\\E\\T\\F^李||09800201|\\X22\\"'


@pytest.mark.parametrize(
    ("named", "encoding", "name"),
    [
        ("8859/1", "latin-1", "Müller"),
        ("8859/5", "iso8859_5", "Иванов"),
        ("UNICODE UTF-8", "utf-8-sig", "Nguyễn"),
        ("BIG-5", "big5", "許四"),  # Their second bytes are \ and |.
        ("", "utf-8", "Müller"),
        ("", "cp1252", "Müller"),
    ],
)
def test_a_message_is_read_in_the_character_set_that_it_names(named, encoding, name):
    assert Message(f"{HEADER}{named}\rPID|||1||{name}^Ann\r".encode(encoding)).get("PID", 5) == name


def test_other_delimiters_nulls_and_missing_places():
    message = Message(b'MSH#$%!*#A#####\nPID###1$$$X*Y%2##A!F!B!X41!!Z9!#""\n')
    (pid,) = message.all("PID")
    assert (pid.get(3, 4, 2), pid.get(5), pid.get(5, 2), pid.get(30, 2, 2)) == ("Y", "A#BA!Z9!", "", "")
    assert (list(pid.repetitions(3)), list(pid.repetitions(4))) == ([1, 2], [])
    assert (pid.get(6), pid.is_null(6), pid.is_null(7), message.get("PV1", 1)) == ("", True, False, "")


@pytest.mark.parametrize(
    "data",
    [
        b"",
        b"Secret,1",
        b"MSH|^^^^|Secret",
        f"{HEADER}EBCDIC\rPID|Secret".encode(),
        f"{HEADER}UNICODE UTF-8\rPID|Secret é".encode("latin-1"),
        f"{HEADER}\rPID|Secret\r{HEADER}".encode(),
        f"{HEADER}\rPID|Secret".encode() + b"x" * MAX_MESSAGE_BYTES,
    ],
    ids=range(7),
)
def test_what_cannot_be_read_is_refused_without_quoting_it(data):
    with pytest.raises(BadMessage) as refusal:
        Message(data)
    assert "Secret" not in str(refusal.value)


@pytest.mark.parametrize("end", ["\r", "\n", "\r\n"])
@pytest.mark.parametrize(
    ("before", "around", "after"),
    [
        ("", "{}", ""),
        ("\ufeff", "{}\n\n", ""),
        ("", "\x0b{}\x1c\r", ""),
        ("FHS|^~\\&\nBHS|\n", "{}", "BTS|2\nFTS"),
    ],
)
def test_a_file_of_messages_is_split(end, before, around, after):
    text = before + "".join(around.format(f"{HEADER}\nPID|||{number}\n") for number in "12") + after
    messages = [Message(each) for each in split_messages(text.replace("\n", end).encode())]
    assert [(len(each.segments), each.get("PID", 3)) for each in messages] == [(2, "1"), (2, "2")]


def test_acknowledgements():
    ours = acknowledge(Message(HEADER.encode()), AckCode.ERROR, "No PID|3")
    assert (Message(ours).get("MSH", 5), Message(ours).get("MSH", 12)) == ("PM", "2.3")
    answer = read_acknowledgement(ours)
    assert (answer.code, answer.control_id, answer.text) == ("AE", "M1", "No PID|3")
    answer = read_acknowledgement(f"{HEADER}\rMSA|CR|7\rERR|||204^Unknown key|E||||No such patient".encode())
    assert (answer.code, answer.error_code, answer.text) == ("AR", "204", "No such patient; Unknown key")


def test_times():
    assert read_time("202701040930-0500") == datetime(2027, 1, 4, 9, 30)
    assert [read_time(each) for each in ("", "1980", "20270231", "soon")] == [None] * 4
