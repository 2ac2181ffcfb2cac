from urllib.parse import quote

from playwright.sync_api import expect

from g2g_core.project import jobs
from g2g_core.rounds.schedule import ROUND, reserve_round
from tests.browser.driving import Review, button, choose, open_tab, says
from tests.exchange.colleagues import sent, take_in
from tests.predicates import give_lexicon, project_with_senses, sense_of, told, told_pair
from tests.samples import entry_of, submit


def test_senses_are_adjudicated_and_decided_in_groups(tmp_path, serve, page):
    project = project_with_senses(tmp_path / "project")
    jobs.cancel(project, ROUND, reserve_round(project).job.id)  # or the server would start one
    read = sent(project)
    submit(project, 2, told_pair(2).target, author="Bob")
    take_in(project, [read[1].with_words(told(2, "tell.05").words)])
    give_lexicon(project)
    server = serve(project)
    page.set_viewport_size({"width": 1366, "height": 657})

    review = Review(page, server, 2)
    expect(page.locator(".rival").last).to_contain_text("tell.05")
    page.locator(".editor").focus()
    review.keys("2\n")
    review.saved()
    entry = entry_of(project, 2)
    assert (entry.stored.status, entry.pair) == ("approved", told_pair(2, "tell.05"))

    page.goto(f"{server.url}/corpus?pattern={quote('pattern { V [lemma=tell] }')}")
    open_tab(page, "Group and decide")
    choose(page.get_by_label("Open a group"), "tell.02", exact=True)
    page.get_by_text("Tick all 4 shown").click()
    choose(page.get_by_label("Their sense"), "tell.01: pass on")
    button(page, "Relabel the ticked lines").click()
    says(page, "Decided 4 lines as tell.01.")
    assert [sense_of(project, number) for number in range(2, 7)] == ["tell.05", *["tell.01"] * 4]
