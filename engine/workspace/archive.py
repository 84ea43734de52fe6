"""The finished reports as a whole, with their doctors and dates."""

from sqlalchemy import func, select

from engine.workspace.database import Database
from engine.workspace.records import Report
from engine.workspace.schema import doctors, reports


def newest_reports(database: Database, characters: int) -> list[Report]:
    """As many as fit in `characters`, and one more. Oldest first."""
    newest_first = reports.c.written_on.desc(), reports.c.id.desc()
    before = func.sum(reports.c.characters).over(order_by=newest_first) - reports.c.characters
    sized = select(reports.c.id, before.label("before")).subquery()
    query = (
        select(reports.c.id, doctors.c.name, *reports.c["name", "written_on", "text", "dictation_id"])
        .join(doctors)
        .where(reports.c.id.in_(select(sized.c.id).where(sized.c.before < characters)))
        .order_by(reports.c.written_on, reports.c.id)
    )
    with database.reading() as connection:
        return [Report(*row) for row in connection.execute(query)]
