"""Who is acting on a project."""

import getpass
import os
from typing import NamedTuple, get_args

from g2g_core.store.accounts import Role

ROLES: tuple[Role, ...] = get_args(Role)


class Person(NamedTuple):
    name: str
    role: Role
    in_team: bool = True

    def may(self, role: Role) -> bool:
        return ROLES.index(self.role) >= ROLES.index(role)


def owner() -> Person:
    """Whoever can open the project's folder needs no account, and may do everything."""
    try:
        name = os.environ.get("G2G_ANNOTATOR") or getpass.getuser()
    except (OSError, KeyError):
        name = "annotator"
    return Person(name, "lead", in_team=False)
