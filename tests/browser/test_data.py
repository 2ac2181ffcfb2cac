import zipfile

from playwright.sync_api import expect

from g2g_core import read, write
from g2g_core.edits.guideline import add_labels
from g2g_core.edits.undo import listed
from g2g_core.formats.kinds import KINDS
from g2g_core.project.backups import restore
from g2g_core.project.paths import projects_folder
from g2g_core.project.project import Project
from tests.browser.driving import button, choose, double_click, go_to, open_tab, says
from tests.edits.changing import longer
from tests.samples import demo, without_graphs


def second_half(target):
    """The second click of a slow double click, which meets what has taken the place of the button."""
    target.hover()
    target.page.wait_for_timeout(550)
    target.page.mouse.down(click_count=2)
    target.page.mouse.up(click_count=2)


def test_adding_releasing_undoing_and_exporting_in_another_format(server, trained, page, tmp_path):
    write(without_graphs(demo()[100:103]), tmp_path / "more.conllu.gz")
    page.goto(f"{server.url}/data")
    open_tab(page, "Take in files")
    page.get_by_text("Add sentences, or").click()
    panel = page.locator(".st-key-adding")
    panel.locator("input[type=file]").set_input_files(tmp_path / "more.conllu.gz")
    expect(panel.get_by_text("more.conllu.gz")).to_be_visible()
    double_click(button(page, "Add to this project"))
    expect(page.get_by_text("Sentences added: 3.")).to_be_visible()
    expect(panel.get_by_text("more.conllu.gz")).to_be_hidden()

    (tmp_path / "names.txt").write_text("Ann,Oslo\nBob,Rome\n")
    panel.locator("input[type=file]").set_input_files(tmp_path / "names.txt")
    expect(panel.get_by_text("names.txt")).to_be_visible()
    button(page, "Add to this project").click()
    says(page, "choose “Plain text” as “Format”")
    skip = panel.get_by_role("checkbox", name="Leave broken sentences out")
    button(page, "Dismiss").click()
    second_half(panel.get_by_text("Leave broken sentences out"))
    expect(skip).not_to_be_checked()
    choose(panel.get_by_role("combobox", name="Format"), "Plain text", typed=True)
    button(page, "Add to this project").click()
    expect(panel.get_by_text("beginning with “Ann , Oslo”")).to_be_visible(timeout=60_000)
    assert len(listed(trained)) == 1
    button(page, "Cancel").click()
    expect(button(page, "Add to this project")).to_be_visible()
    choose(panel.get_by_role("combobox", name="Format"), "Tell from the files", typed=True)

    write([longer(one) for one in without_graphs(demo()[:3])], tmp_path / "three.conllu")
    panel.get_by_text("They are an update").click()
    for answer in ("Cancel", "Update the source"):
        panel.locator("input[type=file]").set_input_files(tmp_path / "three.conllu")
        expect(panel.get_by_text("three.conllu")).to_be_visible()
        button(page, "Add to this project").click()
        expect(panel.get_by_text("gone: 100")).to_be_visible()
        assert len(listed(trained)) == 1
        double_click(button(page, answer))
        expect(button(page, "Add to this project")).to_be_visible()
    button(page, "All changes to many sentences").click()
    button(page, "Undo change 2").click()
    expect(page.get_by_role("dialog").filter(has_text="Are you sure?")).to_be_visible()
    expect(page.get_by_test_id("stPopoverBody")).to_be_hidden()
    button(page, "Cancel").click()
    page.get_by_role("button", name="Undo the last source update (103 sentences)").click()
    page.get_by_role("button", name="Yes, undo").click()
    expect(page.get_by_text("The source is as it was")).to_be_visible()

    open_tab(page, "Export")
    page.get_by_text("A file for each source file").click()
    expect(page.get_by_role("button", name="Download the zip")).to_be_visible()
    choose(page.get_by_role("combobox", name="Export as"), KINDS["semeval16"].title, exact=True)
    expect(page.get_by_text("cannot hold all of these")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the zip").click()
    assert zipfile.ZipFile(download.value.path()).namelist().count("more.conllu.conll") == 1
    found = read(download.value.path())
    assert len(found) == 103 and found[0].graph == demo()[0].graph


def define_first_label(page, text):
    cell = page.get_by_test_id("glide-cell-2-0")
    expect(cell).to_be_attached()
    page.get_by_test_id("stDataFrame").click(position={"x": 300, "y": 52})
    expect(cell).to_have_attribute("aria-selected", "true")
    page.keyboard.press("Enter")
    page.locator("textarea.gdg-input").fill(text)
    page.keyboard.press("Enter")
    expect(cell).to_have_text(text)


def test_a_tab_keeps_its_project_its_search_and_what_was_typed(
    trained, trained_backup, serve, page, tmp_path, monkeypatch
):
    monkeypatch.setenv("G2G_HOME", str(tmp_path))
    restore(trained_backup, projects_folder() / "copy", None)  # with the same uid and name
    copy, server, other = Project(projects_folder() / "copy"), serve(trained), page.context.new_page()
    for tab in (page, other):
        tab.goto(f"{server.url}/data")
    open_tab(other, "Other projects")
    other.locator("[class*=st-key-open-] button").click()
    expect(other.get_by_text("How it works")).to_be_visible()
    go_to(other, "Data")
    other.wait_for_url("**/data?*folder=copy")
    for tab, name in ((page, "trained.conllu"), (other, "copy.conllu")):
        tab.reload()
        expect(button(tab, "Download CoNLL-U")).to_be_visible()
        with tab.expect_download() as download:
            button(tab, "Download CoNLL-U").click()
        assert download.value.suggested_filename == name
    go_to(other, "Guideline")

    page.goto(f"{server.url}/corpus?pattern=pattern {{ W [lemma=the] }}")
    for text in ("e", "the"):
        page.get_by_label("Text or sentence id").fill(text)
        page.keyboard.press("Enter")
        button(page, "Review these").click()
        expect(page.locator(".word.marked").first).to_be_visible()
        page.go_back()
        expect(page.get_by_label("Text or sentence id")).to_have_value(text)
        expect(page.get_by_role("textbox", name="Pattern")).to_have_value("pattern { W [lemma=the] }")
    page.close()

    open_tab(other, "Notes and shape")
    other.get_by_text("Labels may have subtypes").click()
    button(other, "Save the guideline").click()
    says(other, "The guideline was saved.")
    open_tab(other, "Labels")
    define_first_label(other, "The top.")
    open_tab(other, "Notes and shape")
    other.get_by_label("Name", exact=True).fill("")
    button(other, "Save the guideline").click()
    says(other, "it needs a name")
    other.get_by_label("Name", exact=True).fill("Ours")
    other.get_by_label("Notes for annotators").fill("Read this.")
    server.kill()
    expect(button(other, "Save the guideline")).to_be_disabled()
    add_labels(copy, ["NEW"])
    server.start()
    expect(button(other, "Save the guideline")).to_be_enabled(timeout=90_000)
    double_click(button(other, "Save the guideline"))
    says(other, "The guideline was saved.")
    button(other, "Download").click()
    with other.expect_download():
        button(other, "Download as TOML").click()
    saved = copy.guideline
    assert (saved.name, saved.description) == ("Ours", "Read this.")
    assert (saved.labels[0].definition, saved.labels[-1].name) == ("The top.", "NEW")
    assert trained.guideline.name != "Ours"
