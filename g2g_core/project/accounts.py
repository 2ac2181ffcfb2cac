"""A project's accounts, their passwords, and who is signed in.

A sign-in is by password or through an identity provider. The database knows it only by its key, a hash of its secret.
"""

import hashlib
import ipaddress
import math
import secrets
import time
import unicodedata
from collections.abc import Iterable
from contextlib import closing, suppress
from functools import cache
from pathlib import Path

from argon2 import PasswordHasher
from argon2.exceptions import InvalidHashError, VerificationError

from g2g_core.graphs.errors import G2GError
from g2g_core.project.double_share import end_double_annotation
from g2g_core.project.people import Person
from g2g_core.project.project import Project
from g2g_core.store import accounts, claims
from g2g_core.store.accounts import Account, Role
from g2g_core.store.database import Transaction

SHORTEST_PASSWORD = 8
_LONGEST_NAME = 120
_FREE_FAILURES = 3
_LONGEST_WAIT_SECONDS = 300
SESSION_SECONDS = 30 * 86_400
_PROVIDER = "provider:"
_hasher = PasswordHasher()


def members(project: Project) -> list[Person]:
    with project.database.reading() as transaction:
        return [Person(account.name, account.role) for account in accounts.all_accounts(transaction)]


def openable_beside(served: Project | None, folders: Iterable[Path]) -> list[Project]:
    """The projects that a server may open, each behind its own sign-in. A team's server has only the team's."""
    projects = [served] if served else []
    for folder in [] if served and members(served) else sorted(set(folders) - {one.folder for one in projects}):
        with suppress(G2GError), closing((other := Project(folder)).database):
            projects.append(other)
    return projects


def _is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def check_exposure(project: Project | None, *hosts: str | None) -> None:
    """Refuse to serve a project without accounts beyond loopback. A host of None is every address, or a proxy."""
    if not all(map(_is_loopback, hosts)) and not (project and members(project)):
        raise G2GError(
            "A project without accounts is served to this machine only. "
            "Add an account first: g2g user add PROJECT NAME --role lead"
        )


def _key(name: str) -> str:
    """Names match whatever their case."""
    return unicodedata.normalize("NFC", name.replace("\0", "").strip()[:_LONGEST_NAME]).casefold()


def account_named(transaction: Transaction, name: str) -> Account | None:
    return next((account for account in accounts.all_accounts(transaction) if _key(account.name) == _key(name)), None)


def is_member(project: Project, name: str) -> bool:
    with project.database.reading() as transaction:
        return account_named(transaction, name) is not None


def existing_account(transaction: Transaction, name: str) -> Account:
    if not (account := account_named(transaction, name)):
        raise G2GError(f"The project has no account named {name}.")
    return account


def _hashed(password: str) -> str:
    if len(password) < SHORTEST_PASSWORD:
        raise G2GError(f"A password needs at least {SHORTEST_PASSWORD} characters.")
    return _hasher.hash(unicodedata.normalize("NFC", password))


def _keep_a_lead(transaction: Transaction, *, may_be_empty: bool = False) -> None:
    left = accounts.all_accounts(transaction)
    if (left or not may_be_empty) and not any(account.role == "lead" for account in left):
        raise G2GError("A team needs a lead, and that would leave it without one. Nothing was changed.")


def add_account(project: Project, name: str, role: Role, password: str | None) -> None:
    """Without a password, the person signs in through the provider, and the name is their e-mail address."""
    project.require("lead")
    name = unicodedata.normalize("NFC", name.strip())
    if not name or len(name) > _LONGEST_NAME or not name.isprintable():
        raise G2GError(f"A name is one line of 1 to {_LONGEST_NAME} characters.")
    account = Account(name, role, None if password is None else _hashed(password))
    with project.database.writing() as transaction:
        if account_named(transaction, name):
            raise G2GError(f"The project already has an account named {name}.")
        accounts.put(transaction, account)
        _keep_a_lead(transaction)


def change_account(project: Project, name: str, *, role: Role | None = None, password: str | None = None) -> None:
    """Both changes or neither. A new password signs that person out everywhere."""
    project.require("lead")
    _change(project, name, role, password)


def change_own_password(project: Project, old: str, new: str) -> None:
    project.require("annotator")
    verify(project, project.person.name, old)
    _change(project, project.person.name, None, new)


def _change(project: Project, name: str, role: Role | None, password: str | None) -> None:
    hashed = None if password is None else _hashed(password)
    with project.database.writing() as transaction:
        account = existing_account(transaction, name)
        accounts.put(transaction, Account(account.name, role or account.role, hashed or account.password_hash))
        if hashed:
            accounts.end_sessions(transaction, account.name)
            accounts.set_failures(transaction, _key(name), 0)
        _keep_a_lead(transaction)


def remove_account(project: Project, name: str) -> None:
    """The person's work stays, under their name."""
    project.require("lead")
    with project.database.writing() as transaction:
        name = existing_account(transaction, name).name
        accounts.remove(transaction, name)
        accounts.end_sessions(transaction, name)
        for kind in ("leased", "assigned"):
            claims.release(transaction, name=name, kind=kind)
        _keep_a_lead(transaction, may_be_empty=not project.person.in_team)
        if not accounts.all_accounts(transaction):
            end_double_annotation(transaction)


@cache
def _nobodys_hash() -> str:
    """Checked for an unknown name, so that the answer takes as long as for a known one."""
    return _hasher.hash(secrets.token_hex())


def verify(project: Project, name: str, password: str) -> Account:
    """Check a password. After a few failures, each attempt must wait twice as long as the last."""
    with project.database.writing() as transaction:
        failures, last = accounts.failures(transaction, _key(name))
        pause = min(_LONGEST_WAIT_SECONDS, 2 ** min(failures - 1, 10)) if failures >= _FREE_FAILURES else 0
        if (wait := last + pause - time.time()) > 0:
            raise G2GError(f"Too many failed attempts. Try again in {math.ceil(wait)} s.")
        accounts.set_failures(transaction, _key(name), failures + 1)  # first, so that parallel guesses count too
        account = account_named(transaction, name)
    wrong = G2GError("The name or the password is wrong.")
    try:
        _hasher.verify((account and account.password_hash) or _nobodys_hash(), unicodedata.normalize("NFC", password))
    except (VerificationError, InvalidHashError) as error:
        raise wrong from error
    if not account:
        raise wrong
    with project.database.writing() as transaction:
        accounts.set_failures(transaction, _key(name), 0)
    return account


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def key_of(token: str) -> str:
    """The keys of one browser's sign-ins share a prefix, so that signing out can end them all."""
    browser, dot, _ = token.rpartition(".")
    return (f"{_digest(browser)}." if dot else "") + _digest(token)


def sign_in(project: Project, name: str, password: str, browser: str = "") -> str:
    """A token for the browser to keep. `browser` is a random name that its tabs share."""
    account = verify(project, name, password)
    token = (f"{_digest(browser)[:32]}." if browser else "") + secrets.token_urlsafe(32)
    with project.database.writing() as transaction:
        accounts.add_session(transaction, key_of(token), account.name, time.time() + SESSION_SECONDS)
    return token


def vouch(project: Project, email: str, proof: str, issued: float) -> str:
    """Begin a session for a sign-in at the provider, once for each `proof`, and give its key."""
    key = _PROVIDER + _digest(proof)
    with project.database.reading() as transaction:
        if accounts.has_had_session(transaction, key):
            return key
    with project.database.writing() as transaction:
        if (account := account_named(transaction, email)) and not accounts.has_had_session(transaction, key):
            accounts.add_session(transaction, key, account.name, issued + SESSION_SECONDS)
    return key


def holder_of(project: Project, key: str) -> Person | None:
    with project.database.reading() as transaction:
        account = accounts.of_session(transaction, key)
    return account and Person(account.name, account.role)


def sign_out(project: Project, token: str) -> None:
    """Sign out in every tab of that browser. A provider does not name the browser, so all its sign-ins end."""
    with project.database.writing() as transaction:
        accounts.end_sessions(transaction, beginning=key_of(token).partition(".")[0])
        accounts.end_sessions(transaction, project.person.name, beginning=_PROVIDER)
        claims.release(transaction, name=project.person.name, kind="leased")
