"""Columns, words, the source and several words at once, as an annotator meets them."""

from playwright.sync_api import expect

from g2g_core.exchange.export import export
from g2g_core.formats import conllu
from tests.browser.driving import Review
from tests.samples import entry_of, text_of

ROWS = (
    "Ann PROPN 3 compound 3:PART",
    "Lee PROPN 3 compound 3:PART",
    "Smith PROPN 4 nsubj 4:AGT",
    "sells VERB 0 root 0:ROOT",
    "old ADJ 6 amod 6:FEAT",
    "maps NOUN 4 obj 4:PAT",
)
ARABIC = ("كتب VERB 0 root 0:ROOT", "أحمد PROPN 1 nsubj 1:AGT", "علي PROPN 1 obj 1:PAT", "حسن PROPN 1 obj 1:PAT")


def test_mending_within_a_sentence(project_of, serve, page):
    project = project_of("# text = Ann Lee Smith sells old maps\n" + text_of(*ROWS) + text_of(*ARABIC, name="s2"))
    review = Review(page, serve(project), 1)
    several_words(review)
    columns_words_and_source(review)
    review.saved()
    assert conllu.serialize(export(project, status_comments=False)).replace("\t", " ").splitlines()[:10] == [
        "# text = Ann Lee Smith sells themaps",
        "# sent_id = s1",
        "# text_fr = Elle vend",
        "1 Ann ann PROPN _ Case=Nom|Number=Sing 4 nsubj 3:PART _",
        "2 Lee lee PROPN _ Case=Nom|Number=Sing 3 compound 3:PART _",
        "3 Smith smith PROPN _ _ 1 flat 4:AGT _",
        "4 sells sell VREB _ _ 0 root 0:ROOT _",
        "5-6 themaps _ _ _ _ _ _ _ _",
        "5 the _ _ _ _ 4 dep _ _",
        "6 maps maps NOUN _ _ 4 obj 4:PAT _",
    ]
    page.reload()
    expect(review.word(1).locator("[data-row=FEATS]")).to_have_text(["Case=Nom", "Number=Sing"])
    expect(page.locator(".metadata")).to_contain_text("Elle vend")
    right_to_left_with_a_new_label(review, project)


def one_step(review, edit, removed, added):
    before = review.arcs()
    edit()
    assert review.arcs() == before - removed | added
    review.keys("z")
    assert review.arcs() == before


def several_words(review):
    page, start = review.page, review.arcs()
    name = {(3, 1, "PART"), (3, 2, "PART"), (4, 3, "AGT")}, {(4, 1, "AGT"), (1, 2, "PART"), (1, 3, "PART")}

    def with_the_mouse():
        review.word(1).click()
        review.word(3).click(modifiers=["Shift"])
        review.word(1).drag_to(review.word(2))
        page.get_by_role("option", name="PART", exact=True).click()

    one_step(review, with_the_mouse, *name)
    one_step(review, lambda: review.keys("g1\nvg3\nvg2\nvh1 PART\n"), *name)
    one_step(
        review, lambda: review.keys("g3\nk6\n"), {(3, 1, "PART"), (3, 2, "PART")}, {(6, 1, "PART"), (6, 2, "PART")}
    )
    review.keys("g1\nh4 PAT\n")
    one_step(review, lambda: review.keys("g5\n."), {(6, 5, "FEAT")}, {(4, 5, "PAT")})
    review.keys("zg1\nvg2\nvd")
    one_step(review, lambda: review.keys("g3\nP"), set(), {(3, 1, "compound"), (3, 2, "compound")})
    one_step(review, lambda: review.keys("g1\npFEAT\n"), set(), {(3, 1, "FEAT")})
    review.keys("z")
    assert review.arcs() == start


def columns_words_and_source(review):
    page = review.page
    dialog = page.get_by_role("dialog")
    review.keys("g1\nw")
    dialog.get_by_label("FEATS").fill("Sing")
    review.keys("\n")
    expect(dialog).to_contain_text("FEATS must be like")
    dialog.get_by_label("FEATS").fill("Number=Sing|Case=Nom")
    review.keys("\ng2\n.g4\nw")
    dialog.get_by_label("Lemma").fill("a\tb")
    review.keys("\n")
    expect(dialog).to_contain_text("Lemma cannot hold a tab")
    dialog.get_by_label("Lemma").fill("sell")
    dialog.get_by_label("POS", exact=True).fill("VREB")
    expect(dialog).to_contain_text("The corpus never uses the POS VREB")
    review.keys("\n#sent_id")
    dialog.get_by_label("Text").first.fill("Elle vend")
    review.keys("\n")
    expect(dialog).to_contain_text("sent_id cannot be added or changed")
    dialog.get_by_label("Name").first.fill("text_fr")
    review.keys("\ng3\noh1 flat\nd")
    expect(page.locator(".notice")).to_contain_text("The source must stay a tree")
    review.keys("g5\nxithe\nu\nq")
    dialog.get_by_label("FEATS").check()
    page.keyboard.press("Escape")
    assert review.overlaps() == []


def right_to_left_with_a_new_label(review, project):
    page = review.page
    review.keys("]")
    expect(page.locator(".editor")).to_have_attribute("data-sentence", "2")
    review.keys("g3\n")
    page.keyboard.press("Shift+ArrowLeft")
    review.keys("h2 NAME")
    page.keyboard.press("Shift+Enter")
    review.keys("A part of a name\n\n")
    review.saved()
    entry = entry_of(project, 2)
    assert entry.accepted and {(2, 3, "NAME"), (2, 4, "NAME")} < set(entry.pair.target)
    assert project.guideline.labels[-1].definition == "A part of a name"
