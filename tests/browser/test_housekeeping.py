from playwright.sync_api import expect

from g2g_core import write
from g2g_core.project.paths import projects_folder
from g2g_core.project.project import Project
from tests.browser.driving import button, double_click, go_to, open_tab, says, settled
from tests.samples import demo


def upload(panel, path):
    panel.locator("input[type=file]").set_input_files(path)
    expect(panel.get_by_text(path.name)).to_be_visible()
    settled(panel.page)


def test_a_lead_adds_a_parallel_set_renames_backs_up_restores_and_tunes(serve, trained, page, tmp_path, monkeypatch):
    monkeypatch.setenv("G2G_HOME", str(tmp_path))
    write(demo()[50:60], tmp_path / "more.conllu")
    page.goto(f"{serve(trained).url}/data")
    open_tab(page, "Take in files")
    page.get_by_text("Add to the parallel set").click()
    upload(page.locator(".st-key-adding-parallel"), tmp_path / "more.conllu")
    button(page, "Show what they would add").click()
    expect(page.get_by_text("This is what would happen")).to_be_visible()
    double_click(button(page, "Add them to the parallel set"))
    expect(page.get_by_role("button", name="Undo the last import (10 sentences)")).to_be_visible()

    open_tab(page, "This project")
    for name in ("First", "Été"):
        page.get_by_label("The project's name").fill(name)
        button(page, "Save the name").click()
        says(page, f"The project is called {name}")
    with page.expect_download() as download:
        button(page, "Download a backup").click()
    download.value.save_as(tmp_path / "monday.zip")
    expect(button(page, "Delete this project").first).to_be_disabled()
    open_tab(page, "Other projects")
    page.get_by_text("Restore a backup").click()
    upload(page.locator(".st-key-restoring"), tmp_path / "monday.zip")
    double_click(button(page, "Restore it"))
    expect(page.get_by_role("heading", name="Été (restored)")).to_be_visible()
    settled(page)
    [copy] = map(Project, projects_folder().iterdir())
    assert len(copy.parallel_set()) == 60

    go_to(page, "Rounds")
    page.get_by_text("Other ways to train").click()
    expect(page.get_by_text("The text looks like English")).to_be_visible()
    page.get_by_text("Another", exact=True).click()
    expect(page.get_by_label("Its name on Hugging Face")).to_be_visible()
    button(page, "Save these settings").click()
    says(page, "Give the encoder's name")
    page.locator(".st-key-encoder [role=radiogroup] label").first.click()
    expect(page.get_by_label("Its name on Hugging Face")).to_be_hidden()
    for preset in ("thorough", "fast", "thorough"):
        page.locator(".st-key-preset").get_by_text(preset, exact=True).click()
        button(page, "Save these settings").click()
        says(page, f"and the preset {preset}")
    assert (copy.settings.preset, trained.settings.preset) == ("thorough", "fast")

    go_to(page, "Data")
    open_tab(page, "This project")
    page.get_by_label("The project's name").fill("été")
    button(page, "Save the name").click()
    says(page, "There is a project named été already")
    button(page, "Delete this project").click()
    button(page, "Yes, delete this project").click()
    expect(page.get_by_role("heading", name="Été", exact=True)).to_be_visible()
    says(page, "Été (restored) was deleted.")
    assert not list(projects_folder().iterdir())
