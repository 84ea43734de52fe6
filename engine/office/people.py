"""Adding people, giving them roles and removing them. Each returns what to tell the supervisor."""

from enum import StrEnum

from engine.errors import EarmarkError
from engine.office.team import Table, require_supervisor
from engine.text.wording import counted
from engine.workspace.searching import name_key
from engine.workspace.store import Workspace


class Role(StrEnum):
    """A trainee is a transcriptionist whose reports are held for review."""

    TRANSCRIPTIONIST = "transcriptionist"
    TRAINEE = "trainee"
    SUPERVISOR = "supervisor"


def roles_table(workspace: Workspace) -> Table:
    loads = workspace.worklist.loads()
    rows = ((each.name, each.role, loads.get(each.name, (0, 0))[0]) for each in workspace.people.all())
    return [("Person", "Role", "Assigned"), *rows]


def has_logins(workspace: Workspace) -> bool:
    return workspace.database.standing.guarded


def possible_roles(workspace: Workspace) -> list[Role]:
    """Those that this person can give. Only the database's owner makes supervisors of logins."""
    if not has_logins(workspace):
        return [Role.TRAINEE, Role.SUPERVISOR]
    return [role for role in Role if workspace.database.standing.owner or role is not Role.SUPERVISOR]


def needs_password(workspace: Workspace, name: str) -> bool:
    """Whether giving this person a role would make a new login."""
    known = name in workspace.people.names()
    return has_logins(workspace) and not known and not workspace.people.has_login(name)


def set_role(workspace: Workspace, name: str, role: Role, password: str | None = None) -> str:
    """Adds the person if they are new."""
    require_supervisor(workspace, "change the office's people")
    people, names = workspace.people, workspace.people.names()
    if name not in names and (alike := [each for each in names if name_key(each) == name_key(name)]):
        raise EarmarkError(f"There is already a {alike[0]}. Write the name as they sign in with it.")
    if has_logins(workspace):
        if password is None and needs_password(workspace, name):
            raise EarmarkError(f"{name} is a new login, and needs a password.")
        as_owner = workspace.database.standing.owner or role is Role.SUPERVISOR or name not in names
    elif role is Role.TRANSCRIPTIONIST:
        raise EarmarkError("Without a server's logins, everyone is a supervisor or a trainee.")
    else:
        as_owner = False
    if as_owner or password is not None:
        people.add(name, role is Role.SUPERVISOR, password, trainee=role is Role.TRAINEE)
    else:
        people.set_trainee(name, role is Role.TRAINEE)
    return f"{name} is a {role}."


def set_password(workspace: Workspace, name: str, password: str) -> str:
    """One's own, or as the database's owner anyone's."""
    if name == workspace.author:
        workspace.people.change_own_password(password)
    else:
        set_role(workspace, name, role_of(workspace, name), password)
    return f"{name}'s password is changed."


def role_of(workspace: Workspace, name: str) -> Role:
    for person in workspace.people.all():
        if person.name == name:
            return Role(person.role)
    raise EarmarkError(f"{name} is not one of this office's people.")


def remove_person(workspace: Workspace, name: str) -> str:
    freed = workspace.people.remove(name)
    gone = "can no longer use this workspace" if has_logins(workspace) else "is off the list of people"
    return f"{name} {gone}." + f" {counted(freed, 'job')} went back to the pool." * bool(freed)
