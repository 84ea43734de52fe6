"""The processor time of the office's tables on SQLite, beside reading the same pay records whole.

python -m tests.benchmarks.accounts [--rows 100000] [--keep WORKSPACE]
"""

import argparse
import random
import tempfile
import timeit
from datetime import date, datetime, time, timedelta
from functools import partial
from time import process_time

from sqlalchemy import insert, select

from engine.office.accounts import Grouping, account_table
from engine.office.export.tables import work_table
from engine.office.team import people_table
from engine.workspace import schema
from engine.workspace.store import Workspace
from tests.benchmarks.worklist import fill


def add_pay_records(workspace):
    """Eight typists; about one job in twelve is late, and one in ten is reviewed."""
    chance, lines, spent, scores = random.Random(1), [], [], []
    with workspace.database.writing() as connection:
        for job in connection.execute(select(schema.dictations).filter_by(status="finished")):
            about = {"dictation_id": job.id, "author": f"typist {job.id % 8}", "day": job.dictated_on}
            arrival = datetime.combine(job.dictated_on, time(9))
            times = {"arrived_at": arrival, "due": arrival + timedelta(hours=24)}
            times["finished_at"] = arrival + timedelta(hours=chance.expovariate(0.1))
            billed = {"doctor_id": job.doctor_id, "work_type": job.work_type}
            lines.append(about | times | billed | {"characters": chance.randint(300, 5000)})
            spent.append(about | {"seconds": chance.uniform(60, 900)})
            if job.id % 10 == 0:
                errors = {"critical": chance.choice([0, 0, 0, 1]), "noncritical": chance.randrange(3)}
                score = 100 - 3 * errors["critical"] - errors["noncritical"]
                scores.append(about | errors | {"referral_id": job.id, "classes": [], "score": score})
        for table, rows in (
            (schema.line_counts, lines),
            (schema.editing_time, spent),
            (schema.review_scores, scores),
        ):
            connection.execute(insert(table), rows)


def seconds(work):
    return min(timeit.repeat(work, timer=process_time, number=1, repeat=2))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--keep", help="Fill this workspace, and leave it.")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Workspace(given.keep or folder) as workspace:
        fill(workspace, given.rows)
        add_pay_records(workspace)
        with workspace.database.reading() as connection:
            whole = seconds(lambda: connection.execute(select(schema.line_counts)).all())
        print(f"Reading the pay records whole: {whole:.2f} s")
        names = "turnaround", "late jobs", "billing", "quality"
        tables = {name: partial(account_table, workspace, name, by=Grouping.BOTH) for name in names}
        tables |= {"people": partial(people_table, workspace), "lines": partial(work_table, workspace, False)}
        for name, table in tables.items():
            month, ever = (
                seconds(partial(table, since, None)) for since in (date.today() - timedelta(30), None)
            )
            print(f"{name:<12}30 days {month:.3f} s   all {ever:.3f} s, {ever / whole:.2f} of reading whole")


if __name__ == "__main__":
    main()
