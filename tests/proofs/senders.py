"""A PC that finishes reports and sends them, and is killed again and again: `senders WORKSPACE SHARE SEED`.

Each life is a fork, which kills itself at a seeded step: before a statement or a commit, or on either side of
a socket's or a file's write. It prints how many lives were ended so.
"""

import os
import random
import signal
import socket
import sys
import time
from itertools import count, takewhile

from sqlalchemy import Engine, event, select

from engine.office.delivery.sending import Sender
from engine.workspace.records import Status
from engine.workspace.schema import dictations, reports
from engine.workspace.store import Workspace
from tests.record_system import finish

SHARES = 2
CORRECTED = 4  # Every fourth job, once its report may have left.


def text_of(job, corrected=False):
    return f"Dose {job} {'mcg' if corrected else 'mg'}."


def die_after(chance):
    steps = chance.randrange(1, 3000)

    def step(weight=1):
        nonlocal steps
        if (steps := steps - weight) <= 0:
            os.kill(os.getpid(), signal.SIGKILL)

    def around(real):
        def call(*arguments):
            step(10)  # The moments that matter most are few among the statements.
            result = real(*arguments)
            step(10)
            return result

        return call

    event.listen(Engine, "before_cursor_execute", lambda *_: step())
    event.listen(Engine, "commit", lambda *_: step(5))
    for owner, name in (socket.socket, "sendall"), (socket.socket, "recv"), (os, "fsync"), (os, "replace"):
        setattr(owner, name, around(getattr(owner, name)))


def work(workspace, share):
    sender, job = Sender(workspace), dictations.c.id
    own = select(job).where(job // CORRECTED % SHARES == share)
    wrong = own.join(reports).where(job % CORRECTED == 0, reports.c.text.endswith(" mg."))
    while True:
        with workspace.database.reading() as connection:
            new = connection.scalars(own.where(dictations.c.status != Status.FINISHED).limit(10)).all()
            to_correct = connection.scalars(wrong).all()
        if not (new or to_correct or any(workspace.outbox.counts())):
            return
        for each in new:
            finish(workspace, each, text_of(each))
        for each in workspace.outbox.delivered(to_correct):
            finish(workspace, each, text_of(each, True))
        if not sender.send_due(early=True).sent:
            time.sleep(0.05)


if __name__ == "__main__":
    location, share, seed = sys.argv[1:]
    parent = os.getppid()
    for life in takewhile(lambda _: os.getppid() == parent, count()):
        if not (child := os.fork()):
            with Workspace(location) as opened:
                die_after(random.Random(f"{seed} {share} {life}"))
                work(opened, int(share))
            os._exit(0)
        if (status := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])) != -signal.SIGKILL:
            print(life)
            sys.exit(status)
