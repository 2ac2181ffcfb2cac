"""Accounts, batches and double annotation."""

import streamlit as st

from g2g_core.evaluation import team
from g2g_core.graphs.errors import G2GError
from g2g_core.project import accounts
from g2g_core.project.double_share import double_share, set_double_share, stop_waiting
from g2g_core.project.people import ROLES, Person
from g2g_core.project.project import Project
from pages.shared.actions import action
from pages.shared.sign_in import has_provider, sign_in
from pages.shared.text import counted
from pages.shared.widget_state import over_saved, remembered


def _check_repeated(password: str, again: str) -> None:
    if password != again:
        raise G2GError("The two passwords differ. Nothing was changed.")


def first_account_form(project: Project) -> None:
    def add() -> str:
        _check_repeated(password, again)
        accounts.add_account(project, name, "lead", password)
        sign_in(project, name, password)
        return f"You are the lead, {name.strip()}. Add the others under Accounts."

    st.markdown("You work alone, with no account. To start a team, make your own. From then on everyone signs in.")
    with st.form("first account", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input("Your name", project.person.name, autocomplete="username")
        password = st.text_input("Your password", type="password")
        again = st.text_input("The same again", type="password")
        action("Start a team", add, submit=True, type="primary")


def waiting_line(project: Project, count: int) -> None:
    def stop() -> str:
        return f"Accepted {counted(stop_waiting(project), 'sentence')}, as checked by one person."

    with st.container(horizontal=True, vertical_alignment="center"):
        question = f"The first version of {counted(count, 'sentence')} will be accepted, and nobody will make a second."
        action("Stop waiting", stop, ask=question, seen=count, disabled=not project.person.may("lead"))
        st.markdown(
            f"Waiting for a second annotator: {counted(count, 'sentence')}. No round or export has that work yet."
        )


def password_form(project: Project) -> None:
    def change() -> str:
        _check_repeated(new, again)
        accounts.change_own_password(project, old, new)
        return "Your password was changed. Sign in with the new one."

    with st.form("own password", border=False):
        old = st.text_input("Current password", type="password", autocomplete="current-password")
        new = st.text_input("New password", type="password")
        again = st.text_input("The new one again", type="password")
        action("Change it, and sign in again", change, submit=True)


def lead_forms(project: Project) -> None:
    people = {person.name: person for person in accounts.members(project)}
    work, tab = st.tabs(["Share out the work", "Accounts"], key=remembered("team"), on_change="rerun")
    with work:
        _batch_form(project, list(people))
        _share_form(project)
    with tab:
        _new_account_form(project)
        # No default: Streamlit falls back on it when the chosen account is gone.
        if name := st.selectbox("Account", people, None, placeholder="Choose one to change", key="account", width=320):
            _account_form(project, people[name])


def _batch_form(project: Project, names: list[str]) -> None:
    def chosen() -> str:
        if not name:
            raise G2GError("Choose whose batch it is.")
        return name

    def give() -> str:
        given = team.assign(project, chosen(), count)
        return f"Assigned {counted(given, 'sentence')} to {name}." + " No others are free." * (given < count)

    def take() -> str:
        taken = team.take_back(project, chosen())
        return f"Took {counted(taken, 'sentence')} back from {name}." if taken else f"{name} has no batch."

    with st.form("batch", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox("A batch for", names, None, placeholder="Choose a person", key="batch for", width=240)
        count = st.number_input("Sentences", 1, 10_000, 50, 10, width=160)
        action("Assign", give, submit=True)
        question = f"What is left of {name}'s batch goes back to everyone's queue." if name else ""
        action("Take the batch back", take, submit=True, ask=question)


def _share_form(project: Project) -> None:
    def save() -> str:
        set_double_share(project, share / 100)
        return f"{share}% of the sentences that nobody has begun will be annotated twice."

    saved = round(100 * double_share(project))
    with st.form("twice", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        key = over_saved("double share", saved)
        share = st.number_input("Annotated twice, % of sentences", 0, 100, saved, 5, key=key, width=240)
        action("Set the share", save, submit=True)


def _new_account_form(project: Project) -> None:
    may_vouch = has_provider()

    def add() -> str:
        _check_repeated(password, again)
        is_vouched_for = may_vouch and not password and "@" in name
        accounts.add_account(project, name, role, None if is_vouched_for else password)
        return f"Added {name.strip()}, {role}." + " They sign in through your organisation." * is_vouched_for

    with st.form("new account", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input("New person's name", autocomplete="off", key="new name")
        role = st.selectbox("Role", ROLES, key="new role")
        about = "Leave it empty for someone who signs in through your organisation; the name is then their e-mail."
        password = st.text_input("Their password", type="password", help=about if may_vouch else None, key="new secret")
        again = st.text_input("The same again", type="password", key="new secret again")
        blank = {"new name": "", "new role": ROLES[0], "new secret": "", "new secret again": ""}
        action("Add", add, submit=True, then=blank)


def _account_form(project: Project, person: Person) -> None:
    """Every key has the person's name in it, so nothing that was typed or pressed for one reaches another."""
    name = person.name

    def change() -> str:
        _check_repeated(password, again)
        if not role and not password:
            raise G2GError(f"Choose a new role for {name}, or type a new password. Nothing was changed.")
        accounts.change_account(project, name, role=role, password=password or None)
        said = [f"{name}'s role is now {role}."] if role else []
        return " ".join(said + [f"{name} has a new password, and was signed out."] * bool(password))

    def remove() -> str:
        accounts.remove_account(project, name)
        return f"Removed the account of {name}. Their work stays."

    role_key, password_key = f"role of {name}", f"password of {name}"
    with st.form(f"account of {name}", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        role = st.selectbox("New role", ROLES, None, placeholder=f"unchanged ({person.role})", key=role_key)
        password = st.text_input("Set a new password", type="password", placeholder="unchanged", key=password_key)
        again = st.text_input("The new password again", type="password", key=f"repeated {password_key}")
        steps_down = name == project.person.name and role not in (None, "lead")
        action(
            "Change",
            change,
            key=f"change {name}",
            submit=True,
            ask="You will no longer be a lead, and only another lead can undo that." if steps_down else "",
            then={role_key: None, password_key: "", f"repeated {password_key}": ""},
        )
        question = f"The account of {name} will be removed, and their batch taken back. Their work stays."
        action("Remove", remove, key=f"remove {name}", submit=True, ask=question, then={"account": None})
