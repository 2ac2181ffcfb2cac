import re
import ssl
import subprocess

import pytest
from oidc_provider_mock import User, run_server_in_thread
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus

from g2g_core.evaluation.team import team_standing
from g2g_core.graphs.graph import Graph
from g2g_core.project.accounts import add_account, change_account, members, remove_account, verify
from g2g_core.project.backups import restore
from g2g_core.project.double_share import double_share, set_double_share
from g2g_core.project.paths import APP_FOLDER, projects_folder
from g2g_core.project.project import Project
from tests import nginx
from tests.browser.driving import (
    ForkedServer,
    Review,
    Server,
    be_patient,
    button,
    choose,
    double_click,
    go_to,
    open_tab,
    says,
    settled,
)
from tests.samples import demo, entry_of, eventually, submit
from tests.visitors import first_words, work_together

PASSWORD = "long enough"


def sign_in(page, name, password=PASSWORD):
    page.get_by_role("textbox", name="Name").fill(name)
    page.get_by_role("textbox", name="Password").fill(password)
    page.get_by_role("button", name="Sign in", exact=True).click()


def cookie_of(page):
    def ours():
        return [cookie for cookie in page.context.cookies() if cookie["name"].startswith("g2g_")]

    eventually(ours, 30)
    [cookie] = ours()
    assert cookie["httpOnly"] and cookie["value"] not in page.evaluate("document.cookie") + page.content()
    return cookie


def open_data(page, url):
    page.goto(f"{url}/data")
    expect(button(page, "Download CoNLL-U")).to_be_visible()
    settled(page)


def download_is_refused(page):
    button(page, "Download CoNLL-U").click()
    expect(page.get_by_test_id("stDownloadButtonError")).to_be_visible()


def test_a_stranger_sees_nothing_even_as_the_very_first_request(team, serve, page):
    server = serve(team.lead)
    for path in sorted((APP_FOLDER / "pages").glob("[!_]*.py"), key=lambda path: path.stem != "review"):
        page.goto(f"{server.url}/{'' if path.stem == 'overview' else path.stem}?sentence=60")
        expect(page.get_by_role("button", name="Sign in", exact=True)).to_be_visible()
        shown = page.get_by_test_id("stMain").inner_text()
        assert (
            set(shown.split()) <= {"Sign", "in", "to", team.lead.name, "Name", "Password", "visibility"}
            and not page.locator(".editor").count()
        )


def test_every_page_begins_at_the_door():
    for path in (APP_FOLDER / "pages").glob("[!_]*.py"):
        code = [line for line in path.read_text().split("\n\n", 1)[1].splitlines() if re.match(r"[a-z]", line)]
        assert "enter()" in next(line for line in code if not line.startswith(("from ", "import ")))


def test_without_accounts_only_this_machine_is_served(trained, serve, page):
    refused = subprocess.run(
        [*Server(trained.folder).command(), "--host", "0.0.0.0"], capture_output=True, text=True, timeout=60
    )
    assert refused.returncode == 1 and "g2g user add" in refused.stderr
    page.set_extra_http_headers({"X-Forwarded-For": "192.0.2.1"})
    server = serve(trained)
    page.goto(server.url)
    expect(page.get_by_text("served to this machine only")).to_be_visible()
    with pytest.raises(InvalidStatus, match="403"):
        first_words("other.example", server.port)
    assert first_words("localhost", server.port) == trained.name


def test_two_tabs_sign_out_together_behind_the_proxy_of_the_manual(team, serve, page):
    change_account(team.lead, "lead", password=PASSWORD)
    with nginx.proxy(serve(team.lead).port) as port:
        trusting = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        trusting.check_hostname, trusting.verify_mode = False, ssl.CERT_NONE
        assert first_words("corpus.example.org", port, ssl=trusting) == "Sign in"
        url = f"https://127.0.0.1:{port}"
        tabs = {"team": page, "data": page.context.new_page(), "guideline": page.context.new_page()}
        for path, tab in tabs.items():
            tab.goto(f"{url}/{path}")
            expect(button(tab, "Sign in")).to_be_visible()
        for tab in tabs.values():
            sign_in(tab, "lead")
            expect(button(tab, "Sign in")).to_be_hidden()
            settled(tab)
        assert cookie_of(page)["secure"]
        with tabs["data"].expect_download():
            button(tabs["data"], "Download CoNLL-U").click()
        open_tab(tabs["guideline"], "Notes and shape")
        tabs["guideline"].get_by_label("Name", exact=True).fill("Too late")

        button(page, "Sign out").click()
        for tab in tabs.values():
            expect(button(tab, "Sign in")).to_be_visible()
        assert team.lead.guideline.name != "Too late"


def test_a_project_of_this_machine_gets_its_first_account_and_stays(
    trained_backup, serve, new_page, tmp_path, monkeypatch
):
    monkeypatch.setenv("G2G_HOME", str(tmp_path))
    restore(trained_backup, folder := projects_folder() / "ours")
    page, url = new_page(), serve().url
    page.goto(f"{url}/team?folder=ours")
    page.get_by_label("Your name").fill("Ann")
    for label in ("Your password", "The same again"):
        page.get_by_role("textbox", name=label).fill(PASSWORD)
    double_click(button(page, "Start a team"), 0.02)
    says(page, "You are the lead, Ann.")
    cookie_of(page)
    page.reload()
    expect(page.get_by_text("You are signed in as")).to_be_visible()
    assert members(Project(folder)) == [("Ann", "lead", True)]
    (stranger := new_page()).goto(page.url)
    expect(button(stranger, "Sign in")).to_be_visible()


def test_the_leads_forms_act_once_and_on_whom_was_chosen(team, serve, page):
    lead = team.lead
    change_account(lead, "lead", password=PASSWORD)
    page.goto(f"{serve(lead).url}/team")
    sign_in(page, "lead")
    for share in (20, 50):
        page.get_by_label("Annotated twice, %").fill(str(share))
        button(page, "Set the share").click()
        says(page, f"{share}% of the sentences")
        assert double_share(lead) == share / 100
    choose(page.get_by_role("combobox", name="A batch for"), "one")
    page.get_by_label("Sentences", exact=True).fill("5")
    double_click(button(page, "Assign"))
    says(page, "Assigned 5 sentences to one.")
    assert {one.name: one.batch for one in team_standing(lead) if one.batch} == {"one": 5}

    page.get_by_role("tab", name="Accounts").click()
    page.get_by_label("New person's name").fill("new")
    page.keyboard.press("Enter")
    says(page, "A password needs at least")
    secret = page.get_by_role("textbox", name="Their password")
    secret.fill(PASSWORD)
    button(page, "Add").click()
    says(page, "The two passwords differ")
    page.get_by_role("textbox", name="The same again").fill(PASSWORD)
    double_click(button(page, "Add"), 0.02)
    says(page, "Added new, annotator.")
    expect(secret).to_be_empty()

    def account(name, role):
        choose(page.get_by_role("combobox", name="Account"), name, exact=True)
        expect(page.locator(f"[class*='st-key-change-{name}']")).to_be_visible()
        choose(page.get_by_role("combobox", name="New role"), role)

    account("one", "adjudicator")
    for label in ("Set a new password", "The new password again"):
        page.get_by_role("textbox", name=label).fill("only for one")
    button(page, "Change").click()
    says(page, "one has a new password")
    account("new", "lead")
    button(page, "Change").click()
    says(page, "role is now lead")
    assert verify(lead, "new", PASSWORD).role == "lead" and verify(lead, "one", "only for one").role == "adjudicator"

    add_account(lead, "a first name", "annotator", None)
    double_click(button(page, "Remove"), 0.02)
    expect(page.get_by_role("dialog")).to_contain_text("The account of new will be removed")
    button(page, "Cancel").click()
    expect(page.get_by_role("dialog")).to_be_hidden()
    button(page, "Remove").click()
    double_click(button(page, "Yes, remove"))
    says(page, "Removed the account of new.")
    assert [one.name for one in members(lead)] == ["a first name", "judge", "lead", "one", "two"]


def test_signing_in_adjudicating_and_signing_out(team, serve, page):
    gold = demo()[59].graph
    first, second = [arc for arc in gold if arc.head][:2]
    change_account(team.lead, "judge", password=PASSWORD)
    set_double_share(team.lead, 1)
    for member, odd in ((team.one, first), (team.two, second)):
        submit(member, 60, Graph.of(arc._replace(label="MATL") if arc == odd else arc for arc in gold))
    server = serve(team.lead)
    page.goto(f"{server.url}/team")
    sign_in(page, "judge", "a guess")
    expect(page.get_by_text("The name or the password is wrong")).to_be_visible()
    sign_in(page, "judge")
    expect(page.get_by_text("Two people differ on 1 sentence")).to_be_visible()
    assert not cookie_of(page)["secure"]
    page.reload()
    page.get_by_role("button", name="Adjudicate").click()
    expect(page.get_by_text("one and two differ on the marked words")).to_be_visible()
    page.locator(".editor").focus()
    page.keyboard.press("Enter")
    expect(page.get_by_text("Settle the marked words first")).to_be_visible()
    page.keyboard.type("21\n" if first.dependent < second.dependent else "12\n")
    expect(page.get_by_text("Nothing is left in this queue.")).to_be_visible()
    entry = entry_of(team.lead, 60)
    assert (entry.stored.status, entry.author, entry.pair.target) == ("approved", "judge", gold)

    go_to(page, "Agreement")
    page.get_by_role("tab", name="People").click()
    expect(page.get_by_text("People beside parsers")).to_be_visible()
    go_to(page, "Data")
    expect(page.get_by_role("button", name="Download a data sheet")).to_be_visible()
    assert not page.get_by_text("New project").count()
    page.goto(f"{server.url}/?project=another")
    expect(page.get_by_text("not on this server")).to_be_visible()
    page.goto(f"{server.url}/review")
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("button", name="Sign in", exact=True)).to_be_visible()
    page.reload()
    expect(page.get_by_role("button", name="Sign in", exact=True)).to_be_visible()


@pytest.fixture
def provider(monkeypatch):
    monkeypatch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
    with run_server_in_thread(user_claims=[User(sub="member", claims={"email": "member@example.org"})]) as server:
        yield f"http://127.0.0.1:{server.server_port}"


def test_signing_in_through_a_provider(team, provider, browser):
    add_account(team.lead, "Member@example.org", "annotator", None)
    server = ForkedServer(team.lead.folder)
    (team.lead.folder / "secrets.toml").write_text(
        f"""[auth]
redirect_uri = "{server.url}/oauth2callback"
cookie_secret = "a secret that only this test uses"
client_id = "g2g"
client_secret = "another"
server_metadata_url = "{provider}/.well-known/openid-configuration"
"""
    )
    server.start()
    context = browser.new_context()
    be_patient(context)
    page, other = context.new_page(), context.new_page()
    context.route(re.compile(r"^https?://(?!127\.0\.0\.1:)"), lambda route: route.abort())  # the mock's style sheet

    def through_the_provider():
        page.get_by_role("button", name="Sign in through your organisation").click()
        page.get_by_role("button", name="member").click()
        expect(page.get_by_text("How it works")).to_be_visible()

    try:
        page.goto(server.url)
        through_the_provider()
        open_data(other, server.url)
        page.goto(f"{server.url}/team")
        button(page, "Sign out").click()
        page.wait_for_url(lambda url: "/team" not in url)

        expect(button(other, "Sign in")).to_be_visible()

        page.goto(server.url)
        through_the_provider()
        review = Review(page, server, 60)
        review.keys("\n")
        review.saved()
        assert entry_of(team.lead, 60).author == "Member@example.org"
        open_data(page, server.url)
        remove_account(team.lead, "member@example.org")
        download_is_refused(page)
        page.reload()
        expect(page.get_by_text("has no account here")).to_be_visible()
    finally:
        context.close()
        server.kill()


@pytest.mark.both_databases
def test_several_people_save_at_once_through_the_server(trained, serve):
    assert len(work_together(serve(trained), trained, 4, 0.1, lambda done: done < 4)) == 16
