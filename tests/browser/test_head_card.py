from playwright.sync_api import expect

from g2g_core.edits.guideline import add_labels
from g2g_core.graphs.lexicon import Lexicon, Role, Sense, Use
from g2g_core.store import lexicons
from tests.browser.driving import Review, button
from tests.predicates import project_with_senses
from tests.samples import entry_of

TELL = (Use("tell", "VERB"),)
ROLES = Role("ARG0", "speaker"), Role("ARG1", "utterance"), Role("ARG2", "hearer")
LEXICON = Lexicon([Sense("tell.01", "pass on", TELL, ROLES), Sense("tell.02", "tell apart", TELL, ROLES[:1])], "frames")


def test_going_through_a_predicate_s_uses(tmp_path, serve, page):
    project = project_with_senses(tmp_path / "senses")
    add_labels(project, ["ARG2"], "")
    with project.database.writing() as transaction:
        lexicons.replace(transaction, LEXICON)
    review = Review(page, serve(project), 2)
    review.keys("g3\n")
    expect(page.locator(".summary")).to_contain_text("ARG0 Ann ARG1 tale2")
    review.keys(",")
    page.get_by_role("link", name="All its uses").click()
    expect(page.locator(".heading")).to_contain_text("Uses of tell (1 of 5)")
    first = review.sentence

    expect(page.locator(".doubts")).to_contain_text("tell.02 has no role ARG1")
    review.keys("02")  # the lexicon's other sense
    expect(review.word(3)).to_contain_text("tell.01")
    expect(page.locator(".argument").nth(1)).to_contain_text("ARG1 utterance")
    page.keyboard.press("ArrowDown")
    review.keys("l")
    expect(page.get_by_role("option", name="ARG2")).to_contain_text("hearer")
    page.keyboard.press("Escape")
    review.keys("d")
    expect(page.locator(".slot").nth(1)).to_contain_text("ARG2 hearer")

    page.locator(".slot").nth(1).get_by_role("button", name=f"tale{first}").click()
    review.keys("\n")
    page.keyboard.type("\n")  # doubled
    review.saved()
    entry, second = entry_of(project, first), review.sentence
    assert set(entry.pair.target) == {(0, 3, "root"), (3, 1, "ARG0"), (3, 4, "ARG2")}
    assert (entry.pair.target.sense_of(3), entry.confirmed_heads, entry.accepted) == ("tell.01", [3], False)
    assert second != first and not entry_of(project, second).heads

    button(page, "Add ARG1").click()
    expect(page.locator(".doubts")).not_to_contain_text("has no role")
    review.keys("0tell.99\n")
    button(page, "Add tell.99").click()
    expect(page.locator(".doubts")).not_to_contain_text("has no sense")
    with project.database.reading() as transaction:
        lexicon = lexicons.current(transaction)
    assert lexicon.get("tell.02").role("ARG1") and lexicon.get("tell.99")
