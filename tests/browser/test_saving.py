import random

from playwright.sync_api import expect

from g2g_core.edits.guideline import set_constraint_state
from g2g_core.review.cards import cards
from g2g_core.review.history import versions
from g2g_core.review.queues import Queue, keep_queue
from g2g_core.rounds.schedule import reserve_round
from g2g_core.rounds.steps import run_round
from tests.browser.driving import Review, hurry
from tests.samples import entry_of

LABELS = ["AGT", "PAT", "LOC", "TIME", "SCO", "FEAT", "QUAN", "DATV"]


def stored(project, number):
    return set(entry_of(project, number).pair.target)


def relabel(review, arcs, label):
    """Relabel the first word that has one head and is no top. Gives the graph that should result."""
    arc = next(arc for arc in sorted(arcs) if arc[0] and sum(other[1] == arc[1] for other in arcs) == 1)
    review.keys(f"g{arc[1]}\nl{label}\n")
    return arcs - {arc} | {(*arc[:2], label)}


def test_200_edits_at_full_speed_lose_nothing(server, trained, page):
    for constraint in trained.guideline.constraints:  # random labels would break them, and need a second Enter
        set_constraint_state(trained, constraint, "dropped")
    review, rng = Review(page, server), random.Random(0)
    hurry(page)
    expected, edits = {}, 0
    while edits < 200:
        review.ready()
        arcs, keys = review.arcs(), ""
        # Each edit is to another word, so none can hide the loss of an earlier one.
        for arc in [arc for arc in sorted(arcs) if arc[0] and sum(other[1] == arc[1] for other in arcs) == 1]:
            label = rng.choice([label for label in LABELS if label != arc[2]])
            arcs, keys, edits = arcs - {arc} | {(*arc[:2], label)}, f"{keys}g{arc[1]}\nl{label}\n", edits + 1
        expected[review.sentence] = arcs
        review.keys(keys + "\n")
    review.saved()
    assert {number: stored(trained, number) for number in expected} == expected
    assert all(entry_of(trained, number).accepted for number in expected)


def test_work_goes_on_while_the_server_stops_and_starts(server, trained, page):
    name = keep_queue(trained, Queue("Mine", [61, 62, 63, 64, 65]))
    page.goto(f"{server.url}/review?queue={name}&sentence=61")
    review, expected = Review(page), {}
    review.keys("\n")
    for number in (62, 63):
        review.saved()
        server.kill()
        expected[number] = relabel(review, review.arcs(), "dMATL")
        review.keys("\n")
        before = review.arcs()
        relabel(review, before, "rMATL")
        review.keys("cHalf ")
        expect(page.locator(".save-state")).to_contain_text("No connection")
        page.wait_for_timeout(1000)  # Streamlit opens its own dialog about now
        review.keys("a ")
        server.start()
        expect(page.locator(".save-state")).to_have_text("✓ Saved", timeout=90_000)
        review.keys("comment\nz")
        review.saved()
        assert (review.sentence, review.arcs(), stored(trained, number + 1)) == (number + 1, before, before)
        assert [one.text for one in cards(trained, [number + 1])[0].comments] == ["Half a comment"]
        expect(page.locator(".heading")).to_contain_text(f"Mine ({number - 59} of 5)")
    assert {number: stored(trained, number) for number in expected} == expected
    page.reload()
    expect(page.locator(".heading")).to_contain_text("Mine (4 of 5)")


def test_a_save_behind_a_long_change_says_why_it_waits_and_is_confirmed_later(server, trained, page):
    page.set_viewport_size({"width": 1366, "height": 657})
    review = Review(page, server, 61)
    hurry(page)
    with trained.database.writing():
        expected = relabel(review, review.arcs(), "dMATL")
        expect(page.locator(".save-state")).to_contain_text("a change to many sentences. Not saved yet")
        assert review.arcs() == expected != stored(trained, 61)
    review.saved()
    assert stored(trained, 61) == expected


def test_a_reload_keeps_edits_that_the_server_never_got(server, trained, page):
    review = Review(page, server)
    number = review.sentence
    review.saved()
    server.kill()
    expected, address = relabel(review, review.arcs(), "dMATL"), page.url
    page.goto("about:blank")
    server.start()
    assert stored(trained, number) != expected
    page.goto(address)
    review.ready()
    assert (review.sentence, review.arcs(), stored(trained, number)) == (number, expected, expected)


def test_a_round_that_finishes_changes_no_open_graph(server, trained, page):
    review = Review(page, server)
    before = review.arcs()
    run_round(trained, reserve_round(trained))
    review.keys("f")
    expect(page.get_by_text("There is a newer graph")).to_be_visible()
    assert review.arcs() == before
    expected = relabel(review, before, "dMATL")
    review.saved()
    assert stored(trained, review.sentence) == expected


def test_the_second_of_two_editors_sees_both_versions(server, trained, new_page):
    first, second = Review(new_page(), server, 60), Review(new_page(), server, 60)
    theirs = relabel(first, first.arcs(), "dMATL")
    first.saved()
    mine = relabel(second, second.arcs(), "rMATL")
    expect(second.page.locator(".theirs")).to_contain_text("dMATL")
    assert (stored(trained, 60), second.arcs()) == (theirs, mine)
    second.page.get_by_role("button", name="Keep mine").click()
    second.saved()
    assert stored(trained, 60) == mine
    assert theirs in [set(version.pair.target) for version in versions(trained, entry_of(trained, 60))]


def test_history_restores_and_a_correction_offers_its_like(server, trained, page):
    review = Review(page, server, 60)
    before = review.arcs()
    relabel(review, before, "dMATL")
    review.saved()
    Review(page).menu("Sentence", "History")
    expect(page.get_by_test_id("stText")).to_contain_text("dMATL")
    with page.expect_download() as download:
        page.get_by_role("button", name="Diff as tikz-dependency").click()
    assert "{+ dMATL}" in download.value.path().read_text("utf-8")
    page.get_by_role("radiogroup").get_by_text("The model's graph").click()
    expect(page.get_by_test_id("stText")).to_have_count(0)
    page.get_by_role("button", name="Restore this version").click()
    expect(page.locator(".editor > .stage")).not_to_contain_text("dMATL")
    review.saved()
    assert stored(trained, 60) == before

    review.label(*next(arc for arc in sorted(before) if arc[2] == "mPUNC")).click()
    review.keys("dMATL\n\n")
    page.get_by_role("button", name="Review them").click()
    expect(page.locator(".heading")).to_contain_text("mPUNC (1 of")
