from playwright.sync_api import expect

from tests.browser.driving import button, open_tab, says

SHEET = "Lemma,POS,Sense,Gloss,Role,Role gloss\ntell,v,1,pass *on*,ARG2,hearer\ntell,v,2,tell apart,ARG1,\nask,v,1,,,\n"


def test_a_lexicon_is_loaded_searched_and_edited(page, server, trained):
    page.goto(f"{server.url}/guideline")
    open_tab(page, "Lexicon")
    expect(page.get_by_text("There is no lexicon yet")).to_be_visible()
    button(page, "File").click()
    page.locator("input[type=file]").set_input_files({"name": "verbs.csv", "mimeType": "", "buffer": SHEET.encode()})
    expect(page.get_by_text("verbs.csv")).to_be_visible()
    button(page, "Load the lexicon").click()
    says(page, "The lexicon now has 3 senses")
    expect(page.get_by_role("radiogroup")).to_contain_text("ask.01")
    page.keyboard.press("Escape")
    expect(button(page, "Load the lexicon")).to_be_hidden()  # closing it moves the focus
    page.get_by_label("Search the lexicon").fill("hearer")
    page.get_by_label("Search the lexicon").press("Enter")
    gloss = page.get_by_role("textbox", name="Gloss")
    expect(gloss).to_have_value("pass *on*")
    for text in ("inform", "let know"):
        gloss.fill(text)
        button(page, "Save the sense").click()
        expect(page.get_by_role("radiogroup")).to_contain_text(text)
    expect(button(page, "Save the sense")).to_be_in_viewport()
    assert trained.lexicon.get("tell.01").gloss == "let know" and trained.lexicon.get("tell.01").role("ARG2")

    page.get_by_text("Add a sense…").click()
    expect(gloss).to_have_value("")
    page.get_by_role("textbox", name="Sense", exact=True).fill("hearer.01")
    button(page, "Save the sense").click()
    says(page, "hearer.01 was saved")
    button(page, "Remove the sense").click()
    button(page, "Yes, remove the sense").click()
    says(page, "hearer.01 was removed")
    assert len(trained.lexicon) == 3
