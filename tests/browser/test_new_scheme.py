"""From `g2g serve` with no project to a scheme of one's own."""

from playwright.sync_api import expect

from g2g_core import read, write
from g2g_core.conversion.guidelines import load_guideline
from tests.browser.driving import Review, button, choose, go_to, says
from tests.samples import demo, without_graphs


def test_a_first_project_from_a_spreadsheet_gets_suggestions(serve, page, tmp_path, monkeypatch):
    monkeypatch.setenv("G2G_HOME", str(tmp_path / "home"))
    write(without_graphs(demo()[:12]), tmp_path / "source.conllu")
    sheet = "Layer;Label;Definition\r\nold;JOIN;\r\nnew;LINK;Joins the first two words\r\n"
    (tmp_path / "roles.csv").write_text(sheet, "utf-8-sig")
    server = serve()

    def upload(label, name):
        uploader = page.get_by_test_id("stFileUploader").filter(has_text=label)
        uploader.locator("input").set_input_files(tmp_path / name)
        expect(uploader.get_by_text(name)).to_be_visible()

    def download(label, name):
        with page.expect_download() as coming:
            button(page, label).click()
        coming.value.save_as(tmp_path / name)
        return tmp_path / name

    page.goto(server.url)
    page.get_by_label("Name", exact=True).fill("Ours")
    upload("Source corpus", "source.conllu")
    button(page, "Make the project").click()
    expect(page.get_by_role("dialog")).to_contain_text("SDG stands for Semantic Dependency Graphs")
    button(page, "Cancel").click()
    expect(page.get_by_role("dialog")).to_be_hidden()
    upload("a guideline of your own", "roles.csv")
    page.get_by_text("More options").click()
    page.get_by_text("No arcs", exact=True).click()
    button(page, "Make the project").click()
    says(page, "roles.csv has several lists")
    page.get_by_role("radiogroup", name="Which of these are your labels?").get_by_text("new", exact=True).click()
    button(page, "Make the project").click()
    says(page, "Say whether the target is a tree or a graph")
    choose(page.get_by_role("combobox", name="The target is"), "A graph: several heads")
    button(page, "Make the project").click()
    says(page, "has these labels: LINK")
    expect(page.get_by_text("Not annotated yet: 12")).to_be_visible()
    button(page, "Start reviewing").click()
    review = Review(page)
    for _ in range(5):
        sentence = review.sentence
        assert review.arcs() == set()
        review.word(1).click()
        review.keys("a2 LINK\n")
        expect(review.label(2, 1, "LINK")).to_be_visible()
        page.wait_for_timeout(420)  # or it would be taken for a doubled Enter
        page.get_by_role("button", name="Accept").click()
        expect(page.locator(".editor")).not_to_have_attribute("data-sentence", str(sentence))
        review.saved()
        page.wait_for_timeout(500)  # a second decision within less is taken for a slip
    go_to(page, "Overview")
    expect(page.get_by_text("Correct the suggestions")).to_be_visible(timeout=120_000)
    page.reload()  # the tab stays in its project
    expect(page.get_by_text("Made by a model, not checked: 7")).to_be_visible()
    go_to(page, "Guideline")
    button(page, "Download").click()
    guideline = load_guideline(download("Download as a spreadsheet", "back.xlsx"))
    assert [(one.name, one.definition) for one in guideline.labels] == [("LINK", "Joins the first two words")]
    go_to(page, "Data")
    back = read(download("Download CoNLL-U", "back.conllu"))
    assert [one.graph.arcs for one in back if one.comment("g2g_status") == "accepted"] == [((2, 1, "LINK"),)] * 5
