"""The app in a laptop's window: all of Review and each page's main action are in sight, and a slip does no harm."""

from playwright.sync_api import expect

from g2g_core.evaluation.overview import disputed_labels
from g2g_core.review.cards import cards
from g2g_core.review.queues import upcoming
from tests.browser.driving import Review, button, go_to, open_tab, says, settled
from tests.samples import ANN, ANN_ROWS, entry_of, text_of

LAPTOP = {"width": 1366, "height": 657}


def assert_fits(page, *parts):
    settled(page)
    assert page.get_by_test_id("stMain").evaluate("one => one.scrollHeight - one.clientHeight") <= 1
    for part in parts:
        expect(page.locator(part).last).to_be_in_viewport(ratio=0.95)


def test_review_fits_the_window(server, trained, page):
    page.set_viewport_size(LAPTOP)
    card = max(cards(trained, upcoming(trained, None, None, 50)), key=lambda one: len(one.document.nodes))
    review = Review(page, server, card.id)
    expect(page.locator(".tour")).to_contain_text("Step 1 of 3")
    assert_fits(page, ".tour", ".own", ".word.selected", ".rival", ".tools button")
    button(page, "Hide").click()

    def places():
        page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")  # any redrawing
        return review.drawn(".word", "one => Math.round(one.getBoundingClientRect().bottom)")

    expect(page.locator(".tour")).to_be_hidden()
    before = places()
    assert len(before) == len(card.document.nodes) and all(before)
    for word in card.doubtful[:4]:
        expect(page.locator(".word.selected")).to_have_attribute("data-key", str(word))
        ghosts = page.locator("[data-proposal]").evaluate_all("all => all.map(one => JSON.parse(one.dataset.proposal))")
        assert {arc[1] for arc in ghosts} <= {word} and len(set(map(tuple, ghosts))) == len(ghosts)
        shares = [int(text.strip("<%")) for text in page.locator(".rival .share").all_text_contents()]
        assert shares == sorted(shares, reverse=True)
        assert places() == before
        review.keys("n")
    assert page.locator(".word.doubtful.strong").count() <= 3

    review.keys("cA thought\ng1\nd\n")
    expect(page.locator(".notice")).to_contain_text("cannot be accepted yet")
    assert_fits(page, ".notice", ".comment", ".fault", ".word.selected")
    review.keys("z")
    review.menu("Sentence", "History")
    page.get_by_text("Version, newest first").wait_for()
    page.locator(".st-key-review-panel").get_by_test_id("stRadioOption").last.click()
    assert_fits(page, ".word.selected", ".st-key-review-panel")
    review.keys("g2\n")  # the keys still work
    expect(page.locator(".word.selected")).to_have_attribute("data-key", "2")
    page.keyboard.press("Escape")
    expect(page.locator(".st-key-review-panel")).to_have_count(0)

    review.keys("Gno such\n")
    expect(page.locator(".notice")).to_contain_text("No sentence has the id or number “no such”")
    review.keys(f"G{entry_of(trained, 3).name}\n")
    expect(page.locator(".editor")).to_have_attribute("data-sentence", "3")
    page.reload()
    review.ready()
    expect(page.locator(".tour")).to_be_hidden()


MAIN_ACTIONS = {
    "Corpus": "Review these",
    "Rules": "Write the first rule",
    "Agreement": "Report as HTML",
    "Audit": "Draw the sample",
    "Rounds": "Train a new round",
    "Methods": "Compare on this project",
    "Guideline": "Save the guideline",
    "Team": "Start a team",
    "Data": "Download CoNLL-U",
}


def test_each_pages_main_action_is_in_sight(server, trained, page):
    page.set_viewport_size(LAPTOP)
    page.goto(server.url)
    entries = page.get_by_role("navigation").locator("a:visible, button:visible")
    expect(entries).to_contain_text(["Overview", "Review", "Search", "Quality", "Project"])
    expect(entries).to_have_count(5)
    expect(button(page, "Start reviewing")).to_be_in_viewport(ratio=1)
    assert_fits(page, "[data-testid=stMetricValue]", ".st-key-disputed a")
    page.locator(".st-key-disputed a").first.click()
    expect(page.locator(".heading")).to_contain_text(f"Disputed: {disputed_labels(trained)[0][0]} (1 of")

    go_to(page, "Language model")
    expect(page.get_by_role("textbox", name="The server's address")).to_be_in_viewport(ratio=1)
    go_to(page, "Groups")
    expect(page.get_by_role("tab", name="Group and decide")).to_have_attribute("aria-selected", "true")
    for title, name in MAIN_ACTIONS.items():
        go_to(page, title)
        expect(button(page, name)).to_be_in_viewport(ratio=1)

    open_tab(page, "New project")
    make = button(page, "Make the project")
    expect(make).to_be_in_viewport(ratio=1)
    # With the button at the window's lower edge, its refusal must not cover it.
    page.set_viewport_size(LAPTOP | {"height": round(make.bounding_box()["y"]) + 50})
    make.click()
    says(page, "Give the project a name")
    expect(make).to_be_in_viewport(ratio=1)
    box = make.bounding_box()
    assert box["y"] + box["height"] <= page.locator(".st-key-message").bounding_box()["y"]


def test_slips_in_dialogs_change_nothing(project_of, serve, page):
    project = project_of(text_of(*ANN_ROWS))
    page.set_viewport_size(LAPTOP)
    review, dialog, start = Review(page, serve(project), 1), page.get_by_role("dialog"), set(ANN.target)
    expect(review.label(2, 1, "EXP").locator("title")).to_contain_text(
        next(label.definition for label in project.guideline.labels if label.name == "EXP")
    )
    review.word(2).drag_to(review.word(3))
    dialog.get_by_role("button", name="Cancel").click()
    page.keyboard.type("cFirst\n\ng3\n\n")
    review.saved()
    assert (review.arcs(), entry_of(project, 1).stored.revision.origin) == (start, "parallel set")

    page.keyboard.type("kmore")  # refused, since the word has no dependents
    page.wait_for_timeout(550)
    assert review.arcs() == start
    review.keys("dlmDEPD,\n")  # the word has no arc by then, and the comma is a slip
    assert review.arcs() == start and page.locator(".editor > .stage .word").count() == 4
    review.keys("zz")
    expect(page.locator(".badge")).to_have_text("accepted")
    assert entry_of(project, 1).accepted

    review.keys("l")
    assert dialog.get_by_role("option").count() > 60
    page.keyboard.press("Escape")
    review.keys("?merge\n")
    expect(review.word(3).locator("title")).to_contain_text("Lemma: to leave")
    review.keys("zg4\na1 LOC\n")
    faulty = page.locator(".label.faulty").evaluate_all("all => all.map(one => JSON.parse(one.dataset.arc))")
    assert sorted(faulty) == [[1, 4, "LOC"], [4, 1, "AGT"]]

    button(page, "Edit").click()
    review.keys("Second\n")
    review.saved()
    assert [one.text for one in cards(project, [1])[0].comments] == ["Second"]
    button(page, "Remove").click()
    button(page, "Delete it").click()
    review.saved()
    assert cards(project, [1])[0].comments == []
