import re

from playwright.sync_api import expect

from g2g_core.edits.rules import current_rules
from g2g_core.patterns.rules import parse_rules
from tests.browser.driving import Review, button, choose, double_click, go_to, says
from tests.edits.changing import publish
from tests.edits.test_rules import OWNED, POSSESSORS, WAITING, labels_of, possessors, with_label
from tests.samples import entry_of


def test_from_a_correction_to_a_rule_and_from_the_form_to_a_file(trained, serve, page, tmp_path):
    wrong = {key: pair.with_target(with_label(pair.target, possessors(pair), "PAT")) for key, pair in WAITING.items()}
    publish(trained, wrong)
    server, first = serve(trained), OWNED[0]

    def saved():
        return [(rule.name, rule.is_on) for rule in current_rules(trained).rules]

    review = Review(page, server, first)
    review.label(*possessors(wrong[first])[0]).click()
    review.keys("FEAT\n")
    review.saved()
    review.keys("\n")
    expect(button(page, "Make this a rule")).to_be_visible()
    expect(page.get_by_text("You corrected").first).to_contain_text("FEAT")
    button(page, "Make this a rule").click()
    expect(page.get_by_text(re.compile(r"It would now change \d+ arcs"))).to_be_visible()
    text = page.get_by_role("textbox", name="Rule")
    text.fill("rule owners { pattern { H -[source:nmod:poss]-> W; e: H -> W } commands { W.upos = X } }")
    button(page, "Show what it would do").click()
    expect(page.get_by_text("setting a word")).to_be_visible()
    text.fill(POSSESSORS)
    button(page, "Show what it would do").click()
    expect(page.get_by_text("Precision 0%")).to_be_visible()
    page.get_by_role("button", name="exceptions").click()
    expect(page.locator(".word.marked").first).to_be_visible()
    page.go_back()
    expect(text).to_have_value(POSSESSORS)
    expect(button(page, "Save the rule")).to_be_visible()
    double_click(button(page, "Save the rule"))
    says(page, "The rule possessors was added.")

    page.get_by_role("tab", name="Write a rule").click()
    choose(page.get_by_role("combobox", name="Source label between them"), "det", exact=True, typed=True)
    page.keyboard.press("Escape")
    choose(page.get_by_role("combobox", name="What to do"), "Delete the arc")
    expect(page.get_by_text("must leave as they are")).to_be_visible()
    button(page, "Save the rule").click()
    says(page, "The rule det_deleted was added.")
    expect(page.get_by_text("places left out; see below")).to_be_visible()
    button(page.locator(".st-key-rule-2"), "Up").click()
    says(page, "was moved up")
    for is_on in (False, True, False):
        page.get_by_text("det_deleted", exact=True).click()
        says(page, f"was switched {'on' if is_on else 'off'}")
        assert saved() == [("det_deleted", is_on), ("possessors", True)]

    page.locator(".st-key-rule-2").get_by_role("button", name="Makes").click()
    review = Review(page)
    made = possessors(entry_of(trained, review.sentence).pair)[0]
    assert review.sentence != first and made.label == "EXP"
    expect(review.label(*made)).to_contain_text("§ EXP")
    expect(page.locator(".provenance")).to_contain_text("Made by the rule possessors, not checked")

    go_to(page, "Rules")
    button(page.locator(".st-key-rule-2"), "Open").click()
    text.fill(POSSESSORS.replace("possessors {", "owners {").replace("= EXP", "= FEAT"))
    button(page, "Show what it would do").click()
    expect(page.get_by_text("Precision 100%")).to_be_visible()
    button(page, "Save the rule").click()
    says(page, "The rule owners was changed.")
    assert saved() == [("det_deleted", False), ("owners", True)] and labels_of(trained) == {"FEAT"}

    page.get_by_role("tab", name="Load or download").click()
    with page.expect_download() as download:
        button(page, "Download the rules").click()
    assert parse_rules(download.value.path().read_text("utf-8"), "") == list(current_rules(trained).rules)
    (tmp_path / "mine.grs").write_text(POSSESSORS)
    page.locator("input[type=file]").set_input_files(tmp_path / "mine.grs")
    expect(button(page, "Use these rules")).to_be_visible()
    button(page, "Use these rules").click()
    expect(page.get_by_text("Dropped: det")).to_be_visible()
    button(page, "Yes, use these rules").click()
    says(page, "The project has the rules of mine.grs.")
    button(page, "Undo the last change").click()
    says(page, "was undone")
    assert saved() == [("det_deleted", False), ("owners", True)]
