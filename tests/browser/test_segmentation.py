from playwright.sync_api import expect

from tests.browser.driving import Review, button, choose, double_click, says, settled
from tests.exchange.colleagues import sent
from tests.samples import demo, entry_of

PANEL = "Split, join or take out this sentence"


def opens(page, number):
    expect(page.locator(".editor")).to_have_attribute("data-sentence", str(number))
    settled(page)


def open_panel(page, way):
    Review(page).menu("Sentence", PANEL)
    expect(page.get_by_text(way, exact=True)).to_be_visible()
    page.get_by_text(way, exact=True).click()


def test_a_sentence_is_split_joined_taken_out_and_put_back(trained, server, page, new_page):
    name, second = demo()[59].id, demo()[59].forms[3]
    review, other = Review(page, server, 60), Review(new_page(), server, 60)
    review.keys("f")
    review.saved()
    open_panel(page, "Split")
    choose(page.get_by_role("combobox", name="The second sentence begins with"), f"4. {second}")
    expect(page.get_by_text(f"{name}b: {second}")).to_be_visible()
    double_click(button(page, "Split it"))
    says(page, "Split science")
    opens(page, 101)
    assert len(sent(trained)) == 101 and entry_of(trained, 102).stored.flagged

    other.keys("d")
    expect(other.page.get_by_text("Edits to it are only kept in its history")).to_be_visible()
    expect(button(other.page, "Keep mine")).to_have_count(0)
    other.page.get_by_role("button", name="Open science").last.click()
    opens(other.page, 102)

    open_panel(page, "Join with the next")
    choose(page.get_by_role("combobox", name="The guideline allows one root"), "eCOO", exact=True, typed=True)
    expect(button(page, "Join them")).to_be_visible()
    button(page, "Join them").click()
    opens(page, 103)
    assert (sent(trained)[59].id, sent(trained)[59].text) == (name, demo()[59].text)

    open_panel(page, "Take out")
    button(page, "Take it out").click()
    says(page, "Say why")
    page.get_by_label("Why it is taken out").fill("*not* a sentence")
    button(page, "Take it out").click()
    says(page, "Took out")
    expect(page.locator(".editor")).not_to_have_attribute("data-sentence", "103")
    assert len(sent(trained)) == 99

    page.goto(f"{server.url}/corpus")
    page.get_by_text("Sentences taken out of the corpus").click()
    expect(page.get_by_text("*not* a sentence (tester")).to_be_visible()
    button(page, "Put back").click()
    says(page, "is back in the corpus")
    assert [one.id for one in sent(trained)] == [one.id for one in demo()[:100]]
