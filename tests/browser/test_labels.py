"""Renaming and splitting a label on Guideline, and group-and-decide on Corpus."""

from playwright.sync_api import expect

from g2g_core.search.view import CorpusView
from tests.browser.driving import Review, button, choose, double_click, go_to, open_tab, says
from tests.samples import entry_of


def test_a_label_is_renamed_under_an_open_editor_and_then_split(new_page, server, trained):
    view = CorpusView(trained)
    entry = next(one for one in view.entries()[50:] if any(arc.label == "AGT" for arc in one.pair.target))
    tab, page = Review(new_page(), server, entry.id), new_page()
    page.goto(f"{server.url}/guideline")
    open_tab(page, "Notes and shape")
    page.get_by_label("Notes for annotators").fill("Not saved yet.")
    go_to(page, "Overview")
    expect(page.get_by_text("What next?")).to_be_visible()
    go_to(page, "Guideline")
    open_tab(page, "Rename, merge")
    choose(page.get_by_label("Label to change"), "AGT", exact=True, typed=True)
    page.get_by_label("New name").fill("ACTOR")
    page.keyboard.press("Enter")
    expect(page.get_by_text("AGT will be renamed to ACTOR")).to_be_visible()
    double_click(button(page, "Rename the label"))
    says(page, "AGT was renamed to ACTOR")

    assert trained.guideline.description != "Not saved yet."
    button(page, "Save the guideline").click()
    says(page, "The guideline was saved.")
    assert trained.guideline.description == "Not saved yet." and not trained.guideline.allows("AGT")

    tab.keys("f")  # any message brings the new guideline
    expect(tab.page.locator(".editor > .stage [data-arc*='ACTOR']").first).to_be_visible()
    assert tab.arcs() == set(entry_of(trained, entry.id).pair.target)

    choose(page.get_by_label("Label to change"), "ACTOR", exact=True, typed=True)
    page.get_by_text("Split", exact=True).click()
    page.get_by_label("New labels, if any").fill("CAUSER")
    page.keyboard.press("Enter")
    button(page, "Add the labels").click()
    says(page, "now allows CAUSER")
    button(page, "Decide its uses").click()
    choose(page.get_by_label("Open a group"), "nsubj↑ · (none)", exact=True)
    page.get_by_text("Tick all 20 shown").click()
    lines = page.get_by_test_id("stForm").get_by_test_id("stCheckbox")
    expect(lines.get_by_role("checkbox", checked=True)).to_have_count(20)
    lines.first.locator("label").first.click()
    choose(page.get_by_label("Their label"), "CAUSER", exact=True, typed=True)
    double_click(button(page, "Relabel the ticked lines"))
    says(page, "Decided 19 lines as CAUSER.")
    expect(lines.get_by_role("checkbox", checked=True)).to_have_count(0)
    assert sum(arc.label == "CAUSER" for one in view.entries() for arc in one.pair.target) == 19
    with page.expect_download() as downloaded:
        button(page, "Download the groups").click()
    assert downloaded.value.path().read_text("utf-8-sig").startswith("Source path,Marker,Matches,Decided")

    page.goto(f"{server.url}/guideline")
    open_tab(page, "Rename, merge")
    page.get_by_role("button", name="Undo the rename").click()
    button(page, "Yes, undo the rename").click()
    says(page, "AGT is back")
    assert {"AGT", "CAUSER"} <= trained.guideline.names and not trained.guideline.allows("ACTOR")
