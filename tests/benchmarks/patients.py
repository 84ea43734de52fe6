"""How long each key takes to look a patient up in a large register, beside a plain scan of the same table.

python -m tests.benchmarks.patients [--patients 500000] [--keep WORKSPACE] [--rows 5000]
"""

import argparse
import random
import statistics
import tempfile
import time
from datetime import date, timedelta
from itertools import accumulate
from pathlib import Path

from sqlalchemy import func, insert, select

from engine.office.register.feeds import import_patients
from engine.office.register.offers import matching_offers, offers_for
from engine.workspace import schema
from engine.workspace.records import Audio, Job
from engine.workspace.store import Workspace

SYLLABLES = (
    "an ber cal do el fi gar ha in jo ka lo ma mu ne ov pe qui ro sa son ti ur va wil xa ya ze".split()
)
TYPED, DAY = 60, 400


def people(count):
    """Made-up names. The commonest surname is 1 in 100, the commonest given 1 in 30."""
    chance = random.Random(1)

    def names(kinds, offset):
        made = ["".join(chance.choices(SYLLABLES, k=chance.randint(2, 4))).title() for _ in range(kinds)]
        return chance.choices(
            made, cum_weights=list(accumulate(1 / (at + offset) for at in range(kinds))), k=count
        )

    born = (date(1930, 1, 1) + timedelta(chance.randrange(33_000)) for _ in range(count))
    numbers = (f"{each:08}" for each in chance.sample(range(1, 10**8), count))
    return list(zip(names(80_000, 11), names(5000, 4), numbers, born, strict=True))


def fill(workspace, everyone):
    with workspace.database.writing() as connection:
        workspace.database.allow_pauses(connection)
        for start in range(0, len(everyone), 20_000):
            part = list(enumerate(everyone[start : start + 20_000], start + 1))
            same = {"sex": "F", "listed": True, "stated": {}}
            rows = [
                dict(zip(("family", "given", "record_number", "born"), each, strict=True)) | same
                for _, each in part
            ]
            connection.execute(insert(schema.patients), rows)
            numbers = [{"key": each[2].lstrip("0"), "patient_id": at} for at, each in part]
            connection.execute(insert(schema.patient_numbers), numbers)
            words = [
                {"word": word, "patient_id": at}
                for at, each in part
                for word in {each[0].lower(), each[1].lower()}
            ]
            connection.execute(insert(schema.patient_words), words)
        blank = dict.fromkeys(("appointment", "time", "facility", "referring_doctor"), "") | {"stated": {}}
        visits = [
            blank
            | {
                "patient_id": at + 1,
                "number": f"V{at}",
                "day": date.today() - timedelta(at // DAY),
                "doctor": f"Dr. {SYLLABLES[at % 20]}",
                "cancelled": False,
            }
            for at in range(min(len(everyone), 250 * DAY))
        ]
        connection.execute(insert(schema.visits), visits)
        if workspace.database.on_server:
            connection.exec_driver_sql("ANALYZE")


def timed(function, *arguments):
    started = time.perf_counter()
    return function(*arguments), (time.perf_counter() - started) * 1000


def scan(workspace, typed):
    name = func.lower(schema.patients.c.family + " " + schema.patients.c.given)
    wanted = (name.contains(word) for word in typed.lower().split())
    with workspace.database.reading() as connection:
        return connection.execute(select(schema.patients).where(*wanted).limit(20)).all()


def show(what, times, note=""):
    middle, high = statistics.median(times), statistics.quantiles(times, n=20, method="inclusive")[-1]
    print(
        f"{what:26} {len(times):5}×  median {middle:6.1f} ms, 95% {high:6.1f}, most {max(times):6.1f}  {note}"
    )


def measure(workspace, everyone, rows):
    job = workspace.dictations.get(workspace.dictations.add("a", "Dr. An", Audio(b"stub", 1.0)))
    likely, sought = offers_for(workspace, job), random.Random(2).sample(everyone, TYPED)
    ways = {
        "family, given": lambda each: f"{each[0]}, {each[1]}",
        "given family": lambda each: f"{each[1]} {each[0]}",
        "record number": lambda each: each[2],
        "date of birth and name": lambda each: f"{each[3]:%m/%d/%Y} {each[0]}",
    }
    for way, written in ways.items():
        times, found = [], 0
        for each in sought:
            for end in range(1, len(written(each)) + 1):
                offers, taken = timed(matching_offers, workspace, written(each)[:end], False, likely)
                times.append(taken)
            found += each[2] in [offer.patient.record_number for offer in offers]
        show(way, times, f"{found} of {TYPED} in the list")
    show(
        "a scan, for a whole name",
        [timed(scan, workspace, f"{each[0]} {each[1]}")[1] for each in sought[:10]],
    )
    show(
        "offers for a dictated name",
        [timed(offers_for, workspace, job, Job(f"{each[1]} {each[0]}"))[1] for each in sought[:10]],
    )
    with tempfile.TemporaryDirectory() as folder:
        lines = (
            f"X{time.time_ns()}{at},{each[0]},{each[1]},{each[3]},2020-01-06"
            for at, each in enumerate(everyone[:rows])
        )
        Path(folder, "day.csv").write_text("\n".join(["MRN,Last,First,DOB,Date", *lines]), "utf-8")
        intake, taken = timed(import_patients, workspace, [Path(folder, "day.csv")])
    print(f"Import: {intake.summary} {rows / taken * 1000:.0f} rows a second")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--patients", type=int, default=500_000)
    parser.add_argument("--rows", type=int, default=5000, help="of a schedule to import afterwards")
    parser.add_argument("--keep", help="a workspace to fill once and use again")
    options = parser.parse_args()
    everyone = people(options.patients)
    with tempfile.TemporaryDirectory() as folder, Workspace(options.keep or folder) as workspace:
        if not workspace.patients.count():
            fill(workspace, everyone)
        measure(workspace, everyone, options.rows)


if __name__ == "__main__":
    main()
