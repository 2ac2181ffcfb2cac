"""A slip of the hand changes nothing that the annotator did not see. Each is made twice."""

from playwright.sync_api import expect

from g2g_core.review.changes import Flag
from g2g_core.review.queues import upcoming
from g2g_core.review.saves import save
from tests.browser.driving import Review, double_click, go_to
from tests.samples import entry_of


def click_twice(page, name):
    double_click(page.locator(".editor").get_by_role("button", name=name), pause=0.1)
    page.wait_for_timeout(450)  # or the next click in this place would belong to it


def test_slips(project, serve, page):
    server = serve(project)
    bad_links_are_not_repeated(server, page)
    doubled_clicks_and_keys_act_once(project, page)
    dialogs_merges_and_flags(project, server, page)


def doubled_clicks_and_keys_act_once(project, page):
    queue, review = upcoming(project, None, None, 7), Review(page)
    for name in ("Accept", "Skip", "Accept", "Skip"):
        click_twice(page, name)
    for keys in ("\n\n", "ss"):
        page.keyboard.type(keys)
    review.saved()
    assert [entry_of(project, number).stored.status for number in queue] == [*["accepted", "skipped"] * 3, "unreviewed"]

    words = page.locator(".editor > .stage .word")
    count = words.count()
    review.keys("g1\n")
    for merged in (1, 2):
        page.locator(".tools").get_by_role("button", name="Words").click()
        double_click(page.get_by_role("menuitem", name="Merge"), pause=0.1)
        page.wait_for_timeout(450)
        assert words.count() == count - merged
    click_twice(page, "Undo")
    assert words.count() == count
    for _ in range(3):
        page.keyboard.down("m")  # held
    assert words.count() == count - 1
    page.keyboard.up("m")
    review.saved()


def bad_links_are_not_repeated(server, page):
    for address, error in {"sentence=9999": "no sentence", "queue=a": "no longer", "project=a": "not on this"}.items():
        page.goto(f"{server.url}/review?{address}")
        expect(page.get_by_role("alert")).to_contain_text(error)
        go_to(page, "Review")
        Review(page)


def dialogs_merges_and_flags(project, server, page):
    sentence = entry_of(project, 1).pair.sentence
    review, dialog = Review(page, server, 1), page.get_by_role("dialog")
    before, blank = review.arcs(), page.locator(".editor > .stage")
    head, word, label = next(arc for arc in sorted(sentence.tree) if arc.head == arc.dependent + 1)
    [(*ends, label)] = [arc for arc in before if arc[1] == word]
    for number in (1, 2):
        review.keys(f"g{word}\nlwho or what")
        expect(dialog.get_by_role("option").first).to_contain_text("AGT")
        dialog.get_by_role("button", name="Cancel").click()
        review.keys("lPAT \n")
        assert (review.sentence, review.arcs()) == (1, before - {(*ends, label)} | {(*ends, "PAT")})
        review.keys("za0 root\n")
        assert review.sentence == 1 and (0, word, "ROOT") in review.arcs()
        review.keys("zl")
        dialog.locator("header b").click()
        review.keys("AG")
        expect(dialog.get_by_role("textbox")).to_have_value("AG")
        blank.click(position={"x": 5, "y": 5})
        expect(dialog).to_have_count(0)

        review.keys("cHalf")
        for elsewhere in (review.word(head), page.locator(".st-key-review-footer"), page.locator(".name")):
            elsewhere.click(force=True, position={"x": 2, "y": 2})
        expect(dialog).to_contain_text("Save or cancel first")
        review.keys(f" {number}\n")
        expect(page.locator(".comment span").first).to_have_text(f"Half {number}")
        assert review.arcs() == before

        review.keys("m")
        expect(review.word(word)).to_contain_text(sentence.word(head).upos)
        review.keys("zf")
        review.saved()
        expect(page.locator(".flagged")).to_be_visible()
        save(project, Flag(writer="other tab", number=number, sentence=1, flagged=False))
        page.evaluate("dispatchEvent(new Event('focus'))")
        expect(page.locator(".flagged")).to_have_count(0)
    assert sentence.word(head).upos != sentence.word(word).upos
