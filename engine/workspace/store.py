"""A workspace: one object to open, with one attribute for each kind of thing it holds."""

import getpass
from pathlib import Path
from typing import Self

from engine.paths import own_workspace
from engine.preferences import workspace_location
from engine.workspace.address_book import AddressBook
from engine.workspace.cache import purge_cache
from engine.workspace.database import Database
from engine.workspace.dictations import Dictations
from engine.workspace.doctors import Doctors
from engine.workspace.drafts import Drafts
from engine.workspace.edits import Edits
from engine.workspace.emissions import StoredEmissions
from engine.workspace.evaluations import Evaluations
from engine.workspace.log import Log
from engine.workspace.models import Models
from engine.workspace.outbox import Outbox
from engine.workspace.patients import Patients
from engine.workspace.people import People
from engine.workspace.productivity import Productivity
from engine.workspace.profiles import Profiles
from engine.workspace.provenance import Provenance, WatchedFiles
from engine.workspace.ratings import Ratings
from engine.workspace.reports import Reports
from engine.workspace.retention import Retention
from engine.workspace.review_scores import ReviewScores
from engine.workspace.routes import Routes
from engine.workspace.settings import Settings
from engine.workspace.snippets import StoredSnippets
from engine.workspace.team import Team
from engine.workspace.word_lists import WordLists
from engine.workspace.worklist import Worklist


class Workspace:
    """An open workspace, with a repository for each kind of thing that it holds.

    Safe to use from several threads, and from several processes that each open their own.

    With `create=False`, a folder or database that holds no workspace raises `NoWorkspace`, and nothing is
    made there. The user's own folder is the exception: it cannot be mistyped or unplugged, so a newcomer
    who has named no workspace gets an empty one in it.

    A workspace on a network share or in a synced folder is refused, unless it is opened `to_copy` it.
    """

    def __init__(
        self,
        location: str | Path | None = None,
        author: str | None = None,
        *,
        create: bool = True,
        to_copy: bool = False,
    ) -> None:
        chosen = workspace_location(str(location) if location else None)
        create = create or (chosen == own_workspace() and not to_copy)
        self.database = database = Database(chosen, create=create, to_copy=to_copy)
        self.location, self.label, self.folder = database.location, database.label, database.folder
        self.author = database.standing.login or author or _login_name()
        self.log = Log(database, self.author)
        self.people = People(database, self.author)
        if self.people.is_trainee():
            database.read_standing(trainee=True)
        self.is_supervisor = database.standing.supervisor
        self.doctors = Doctors(database)
        self.patients = Patients(database)
        self.address_book = AddressBook(database, self.author)
        self.dictations = Dictations(database, self.author)
        self.worklist = Worklist(database)
        self.drafts = Drafts(database)
        self.edits = Edits(database, self.author)
        self.reports = Reports(database, self.author)
        self.models = Models(database, self.author)
        self.words = WordLists(database, self.author)
        self.snippets = StoredSnippets(database, self.author)
        self.emissions = StoredEmissions(database)
        self.settings = Settings(database, self.author)
        self.productivity = Productivity(database)
        self.evaluations = Evaluations(database)
        self.ratings = Ratings(database, self.author)
        self.profiles = Profiles(database, self.author)
        self.team = Team(database, self.author)
        self.review_scores = ReviewScores(database, self.author)
        self.routes = Routes(database, self.author)
        self.outbox = Outbox(database, self.author)
        self.provenance = Provenance(database)
        self.watched_files = WatchedFiles(database)
        self.retention = Retention(database, self.author)
        self.purge()

    def purge(self) -> None:
        """Removes what has expired or was deleted elsewhere. Whatever stays open for long repeats this."""
        self.emissions.expire()
        purge_cache(self.database)

    def close(self) -> None:
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # An account with no name, as in some containers.
        return "unknown"
