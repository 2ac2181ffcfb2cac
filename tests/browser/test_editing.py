import random
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from g2g_core.conversion.guidelines import load_guideline
from g2g_core.exchange.export import export
from g2g_core.formats import conllu
from g2g_core.graphs.graph import Graph
from g2g_core.graphs.sentence import Sentence, Word
from g2g_core.review.cards import cards
from g2g_core.review.evidence import DecidedPlaces
from g2g_core.review.queues import upcoming
from g2g_core.review.visits import prefetch
from tests.browser.driving import Review, button, choose, go_to, open_tab, says
from tests.samples import ANN, ANN_ROWS, entry_of, text_of

START = set(ANN.target)


@pytest.fixture
def ann(project_of, serve, page):
    project = project_of(text_of(*ANN_ROWS))
    return project, Review(page, serve(project), 1)


def test_every_arc_edit_by_keyboard_alone(ann):
    project, review = ann
    edits = [
        ("lpat\n", {(2, 1, "EXP")}, {(2, 1, "PAT")}),
        ("h3\n", {(2, 1, "EXP")}, {(3, 1, "EXP")}),
        ("h3 PAT\n", {(2, 1, "EXP")}, {(3, 1, "PAT")}),
        ("ato LOC\n", set(), {(3, 1, "LOC")}),
        ("d", {(2, 1, "EXP")}, set()),
        ("g3\nr", {(4, 3, "mDEPD"), (2, 4, "dCONT")}, {(3, 4, "mDEPD"), (2, 3, "dCONT")}),
        ("gleave\nt", {(0, 2, "ROOT"), (2, 4, "dCONT")}, {(0, 4, "ROOT"), (4, 2, "dCONT")}),
    ]
    for keys, removed, added in edits:
        review.keys(keys)
        assert review.arcs() == START - removed | added, keys
        review.keys("z")
        assert review.arcs() == START, keys
    review.keys("y?")
    expect(review.page.get_by_role("dialog")).to_contain_text("Reverse the arc")
    review.page.keyboard.press("Escape")
    review.keys("cIs **this** right?\nCOr this?\nf\n")
    expect(review.page.get_by_text("Nothing is left in this queue")).to_be_visible()
    entry = entry_of(project, 1)
    assert (set(entry.pair.target), entry.accepted, entry.stored.flagged) == (START - removed | added, True, True)
    comments = cards(project, [1])[0].comments
    assert [(one.about, one.text) for one in comments] == [
        ("", "Is **this** right?"),
        ("root → leave ROOT", "Or this?"),
    ]


def test_a_keyboard_review_of_the_queue(server, trained, page):
    queue = upcoming(trained, None, None, 3)
    hand = prefetch(trained, DecidedPlaces(trained), None, queue[0], changed=[], trail=[])
    card = hand.cards[0]
    review = Review(page, server)
    review.keys("n")
    word = card.doubtful[1]
    expect(page.locator(".word.selected")).to_have_attribute("data-key", str(word))
    expect(page.locator(".label.disputed").first).to_contain_text("The parsers differ on this arc")
    button(page, "Each parser").click()
    expect(page.locator(".evidence")).to_contain_text("GGLT:")
    precedent = hand.evidence[[one.word for one in hand.evidence].index(word)].precedents[0]
    page.locator(".precedent").first.click()
    expect(page.locator(".editor")).to_have_attribute("data-sentence", str(precedent.sentence))
    expect(page.locator(".word.selected")).to_have_attribute("data-key", str(precedent.word))
    review.keys("b")
    word = next(word for _, word, *_ in card.options if word in card.rivals)  # a lone option has no rival
    review.keys(f"g{word}\n2")
    taken = {(head, label) for head, node, label in review.arcs() if node == word}
    assert taken in [set(rival.arcs) for rival in card.rivals[word]]
    expect(page.locator(".rival").nth(1)).to_have_attribute("aria-pressed", "true")
    review.keys("l")
    likeliest = max((option for option in card.options if option[1] == word), key=lambda option: option[3])
    expect(page.get_by_role("listbox")).to_contain_text(likeliest[2])
    review.keys("agt")
    expect(page.locator(".detail")).to_contain_text("Who or what acts")
    expect(page.locator(".detail")).to_contain_text("Accepted in this project")
    page.keyboard.press("Escape")
    review.keys("1\ns")
    review.saved()
    assert review.sentence == queue[2]
    assert [entry_of(trained, number).stored.status for number in queue] == ["accepted", "skipped", "unreviewed"]
    review.keys("bb")
    assert review.sentence == queue[0]


def test_edits_with_the_mouse(ann):
    _, review = ann
    review.word(2).drag_to(review.word(3))
    review.page.get_by_role("option", name="SCO", exact=True).click()
    assert review.arcs() == START | {(2, 3, "SCO")}
    review.label(2, 3, "SCO").drag_to(review.word(1))
    assert review.arcs() == START | {(1, 3, "SCO")}
    review.label(1, 3, "SCO").click()
    review.page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    assert review.arcs() == START


def test_violations_show_and_block_accepting_and_labels_can_be_added(ann):
    project, review = ann
    review.keys("g4\na1 NEW\n\n")
    expect(review.word(1)).to_contain_text("cycle")
    expect(review.page.locator(".notice")).to_contain_text("cannot be accepted yet")
    add = review.page.get_by_role("button", name="Add NEW to the guideline")
    add.click()
    expect(add).to_have_count(0)
    review.saved()
    expect(review.word(4)).to_contain_text("cycle")
    assert project.guideline.allows("NEW") and entry_of(project, 1).stored.status == "draft"


def test_a_lead_adds_and_drops_a_constraint_and_an_annotator_overrules_it(ann):
    project, review = ann
    page, statement = review.page, "A word that is AGT has no second head."
    go_to(page, "Guideline")
    open_tab(page, "Constraints")
    page.get_by_text("Add a constraint").click()
    button(page, "Add the constraint").click()
    says(page, "Choose a label")
    choose(page.get_by_role("combobox", name="Label"), "AGT", exact=True, typed=True)
    choose(page.get_by_role("combobox", name="Constraint"), "no second head")
    button(page, "Add the constraint").click()
    says(page, f"Added: {statement} It has 1 case and 1 exception.")
    page.keyboard.press("Escape")
    for name, state in (("Drop", "dropped"), ("Confirm", "confirmed")) * 2:
        page.wait_for_timeout(550)  # or it would be the second half of a double click
        button(page, name).click()
        says(page, f"{state.capitalize()}: {statement}")
        assert [one.state for one in project.guideline.constraints] == [state]
    button(page, "Exceptions").click()
    expect(page.locator(".unusual")).to_contain_text(statement)
    review.keys("lPAT\n\n")
    page.keyboard.type("\n")  # doubled
    expect(page.locator(".notice")).to_contain_text("If this is an exception, accept once more.")
    review.saved()
    assert not entry_of(project, 1).accepted
    page.wait_for_timeout(450)
    review.keys("\n")
    expect(page.get_by_text("Nothing is left in this queue")).to_be_visible()
    assert entry_of(project, 1).accepted


def test_words_empty_nodes_tops_and_double_arcs(project_of, serve, page):
    rows = "Sors VERB 0 root 0:root", "du ADP 4 case 4:case", "jar NOUN 4 goeswith 4:goeswith", "din NOUN 1 obl 1:obl"
    project = project_of(text_of(*rows), guideline=load_guideline("eud"))
    review = Review(page, serve(project), 1)
    review.keys("g3\nmwjardin")
    page.keyboard.press("Tab")
    review.keys("jardin\n")
    review.keys("g2\n/de le\ng3\na4 det\n")
    review.keys("g4\na1 obl:de\nt")
    review.keys("g1\neoops\nxEva\na1 conj\n\n")
    expect(page.get_by_text("Nothing is left in this queue")).to_be_visible()
    lines = conllu.serialize(export(project, status_comments=False)).strip().split("\n")[1:]
    assert [" ".join(line.split("\t")[index] for index in (0, 1, 6, 7, 8)) for line in lines] == [
        "0.1 va _ _ 1:conj",
        "1 Sors 0 root 0:root",
        "2-3 du _ _ _",
        "2 de 4 case 4:case",
        "3 le 2 dep 4:det",
        "4 jardin 1 obl 0:root|1:obl|1:obl:de",
    ]
    review.keys("b")
    expect(page.locator(".range-form")).to_have_text("du")
    assert review.overlaps() == []


def test_any_script_is_drawn_as_text_with_nothing_overlapping(project_of, serve, page):
    def sentence(forms, labels):
        rng = random.Random(0)
        arcs = [(max(0, node - rng.randint(1, 9)), node, rng.choice(labels)) for node in range(1, len(forms) + 1)]
        return Sentence(words=tuple(map(Word, forms)), tree=Graph.of(arcs), graph=Graph.of(arcs))

    hostile = ["<script>alert(1)</script>", "**x**", "$x$", "\\input"]
    long = sentence([f"w{n}" for n in range(150)], ["a", "obl:in_front_of"])
    corpus = [
        sentence(hostile, ["<img/src=x>"]),
        sentence(["أريد", "أن", "أذهب", "الآن"], ["obl:في", "mark"]),
        sentence(["我", "爱", "他", "有", "志气", "。"], ["dCont", "mPunc"]),
        replace(long, graph=Graph.of([*long.graph, (150, 1, "far")])),
    ]
    review = Review(page, serve(project_of(conllu.serialize(corpus))), 1)
    review.keys(f"c{' '.join(hostile)}\n")
    assert page.locator(".word .form").all_text_contents() == hostile
    expect(page.locator(".comment span")).to_have_text(" ".join(hostile))
    assert page.locator(".editor script, .editor img").count() == 0
    for number in (2, 3, 4):
        assert review.overlaps() == []
        review.keys("]")
        expect(page.locator(".editor")).to_have_attribute("data-sentence", str(number))
        if number == 2:
            left = dict(review.drawn(".word", "one => [one.dataset.key, one.getBoundingClientRect().x]"))
            assert left["1"] > left["4"]
        if number == 3:
            expect(page.locator(".own")).to_have_text("我爱他有志气。")
    assert review.overlaps() == []
    review.keys("g140\n")
    expect(review.word(140)).to_be_in_viewport()


def test_going_to_a_sentence_by_its_id(server, trained, page):
    review = Review(page, server, 60)
    for number in (60, 70, 71):
        review.keys(f"G{entry_of(trained, number).name}\n")
        expect(page.locator(".editor")).to_have_attribute("data-sentence", str(number))
