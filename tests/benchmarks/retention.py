"""Retention and encrypted backups in a large workspace, for docs/measurements.md.

python -m tests.benchmarks.retention [--rows 100000] [--due 500] [--megabytes 200]
"""

import argparse
import random
import tempfile
from datetime import date, datetime, time
from pathlib import Path

from sqlalchemy import insert, select, update

from engine.workspace import schema
from engine.workspace.records import Audio
from engine.workspace.retention import Policy
from engine.workspace.store import Workspace
from tests.benchmarks.measuring import measured
from tests.benchmarks.worklist import fill


def show(what, workspace, *arguments):
    output, seconds, gigabytes = measured(workspace, *arguments)
    print(f"{what}: {seconds:.1f} s, {gigabytes:.2f} GB. {' '.join(output.split())}", flush=True)


def retention(folder, rows, due):
    """A hundred jobs a day, each with three entries in the log and a stub of a recording."""
    jobs = schema.dictations
    with Workspace(folder) as workspace:
        fill(workspace, rows)
        with workspace.database.writing() as connection:
            connection.execute(schema.log.delete())
            days = connection.execute(select(jobs.c.id, jobs.c.dictated_on).where(jobs.c.id > 1)).all()
            connection.execute(insert(schema.blobs), [{"id": job} for job, _ in days])
            connection.execute(insert(schema.blob_parts), [{"blob_id": job, "data": b"."} for job, _ in days])
            connection.execute(update(jobs).values(audio_id=jobs.c.id))
            entries = [
                {"at": datetime.combine(day, time(12)), "action": action, "dictation_id": job}
                for job, day in days
                for action in ("imported", "opened", "finished")
            ]
            connection.execute(insert(schema.log).values(author="pat", detail=""), entries)
        show("Starting a command", folder, "workspace", "show")
        show("Preview", folder, "retention", "show", "--audio", "90d", "--everything", "2y")
        age = (rows - due) // 100
        for what, policy in (("Audio", Policy(age)), ("Everything", Policy(None, age))):
            workspace.retention.set(policy, date.today())
            show(what, folder, "retention", "run")
        show("Nothing due", folder, "retention", "run")


def backups(folder, megabytes):
    chance, phrase = random.Random(1), folder / "phrase"
    phrase.write_text("four unrelated words here")
    with Workspace(source := folder / "source") as workspace:
        for number in range(megabytes // 10):
            workspace.dictations.add(f"visit {number}", "Lee", Audio(chance.randbytes(10_000_000), 300.0))
    for name, options in (("plain", ()), ("encrypted", ("--passphrase-file", phrase))):
        show(f"Backup, {name}", source, "backup", folder / f"{name}.backup", *options)
        show(f"Restore, {name}", folder / name, "restore", folder / f"{name}.backup", *options)


def main():
    parser = argparse.ArgumentParser()
    for name, default in (("--rows", 100_000), ("--due", 500), ("--megabytes", 200)):
        parser.add_argument(name, type=int, default=default)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if options.rows:
            retention(Path(folder, "large"), options.rows, options.due)
        if options.megabytes:
            backups(Path(folder), options.megabytes)


if __name__ == "__main__":
    main()
