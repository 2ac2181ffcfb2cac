from playwright.sync_api import expect

from g2g_core.review.audits import newest_sample
from g2g_core.review.queues import audit_queue
from g2g_core.rounds.schedule import all_rounds
from g2g_core.store import properties
from tests.browser.driving import Review, button, choose, go_to, says
from tests.samples import entry_of, submit


def test_planning_spot_review_cancelling_and_rolling_back(trained, server, page):
    page.goto(f"{server.url}/rounds")
    page.get_by_text("What to review next").click()
    for spot in (True, False, True):
        page.get_by_text("Spot review: settle only").click()
        button(page, "Save the plan").click()
        says(page, "The queue follows this plan")
        assert trained.plan.spot == spot
        button(page, "Dismiss").click()
        expect(button(page, "Dismiss")).to_be_hidden()

    review = Review(page, server)
    first = review.sentence
    expect(page.get_by_role("button", name="Settle marked words")).to_be_visible()
    review.keys("\n")
    expect(page.locator(".editor")).not_to_have_attribute("data-sentence", str(first))
    review.ready()
    second = review.sentence
    page.keyboard.press("Shift+Enter")
    review.saved()
    assert (
        entry_of(trained, first).stored.revision.status in ("spot", "accepted") and entry_of(trained, second).accepted
    )

    go_to(page, "Rounds")
    page.get_by_text("Other ways to train").click()
    page.get_by_role("button", name="Train thoroughly").click()
    button(page, "Cancel the round").click()
    button(page, "Yes, cancel the round").click()
    expect(page.get_by_role("button", name="Train a new round")).to_be_enabled()
    choose(page.get_by_role("combobox", name="Round"), "1", exact=True)
    page.get_by_role("button", name="Roll back round 1").click()
    expect(page.get_by_role("button", name="Publish round 1")).to_be_visible()
    assert [one.state for one in all_rounds(trained)] == ["rolled back", "cancelled"]
    assert all_rounds(trained)[-1].job.request["preset"] == "thorough"


def test_audits_in_the_app(trained, server, page):
    def draw():
        page.get_by_label("Sentences to draw").fill("20")
        page.get_by_role("button", name="Draw the sample").click()
        expect(page.get_by_text("0 of 20 sentences checked. The estimate")).to_be_visible()

    with trained.database.writing() as transaction:
        properties.GOAL.set(transaction, 0.95)  # which format 2 allowed
    page.goto(f"{server.url}/audit")
    expect(page.get_by_role("checkbox", name="Blind")).to_be_checked()
    page.get_by_text("Blind: annotate from nothing").click()
    draw()
    for number in audit_queue(trained).ids[1:]:
        submit(trained, number)
    page.get_by_role("button", name="Review the sample").click()
    expect(page.get_by_text("Drawn at random for the audit")).to_be_visible()
    page.get_by_role("button", name="Accept").click()
    expect(page.get_by_text("Nothing is left in this queue.")).to_be_visible()
    go_to(page, "Audit")
    for goal in ("99.5", "99.7", "99.9", "0.9"):
        page.get_by_label("Goal, LF").fill(goal)
        page.keyboard.press("Enter")
        said = "For 95%, give 95" if goal == "0.9" else f"The goal of LF {goal} is not met. An upper bound"
        expect(page.get_by_text(said)).to_be_visible()
    expect(page.get_by_label("Goal, LF")).to_have_value("99.90")
    button(page, "Remove the goal").click()
    says(page, "There is no goal now.")
    expect(page.get_by_label("Goal, LF")).to_be_empty()
    estimate = page.get_by_test_id("stMetricValue").first
    first = estimate.text_content()
    page.get_by_role("button", name="Close the audit").click()
    draw()
    for answer, is_open in (("Cancel", True), ("Yes, close the audit", False)):
        page.get_by_role("button", name="Close the audit").click()
        expect(page.get_by_role("dialog")).to_contain_text("can never give an estimate")
        page.get_by_role("button", name=answer).click()
        expect(page.get_by_role("dialog")).to_have_count(0)
        assert newest_sample(trained).audit.open == is_open
    expect(page.get_by_test_id("stDataFrame").last).to_contain_text(f"LF {first}")
    expect(estimate).to_have_text(first)
