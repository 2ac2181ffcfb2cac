import zipfile

from playwright.sync_api import expect

from g2g_core import read, write
from g2g_core.exchange.release import make_release
from tests.browser.driving import Review, button, double_click, open_tab, says, settled
from tests.exchange.colleagues import edited
from tests.samples import contents_of, entry_of, submit


def test_an_export_comes_back_corrected_and_is_released(trained, server, page, tmp_path):
    page.goto(f"{server.url}/data")
    expect(button(page, "Download CoNLL-U")).to_be_visible()
    with page.expect_download() as download:
        button(page, "Download CoNLL-U").click()
    write(edited(read(download.value.path()), 60, 61), tmp_path / "back.conllu")
    submit(trained, 61, author="bob")

    open_tab(page, "Take in files")
    page.get_by_text("Take in corrected files").click()
    panel = page.locator(".st-key-correcting")
    panel.locator("input[type=file]").set_input_files(tmp_path / "back.conllu")
    expect(panel.get_by_text("back.conllu")).to_be_visible()
    button(page, "Show what would change").click()
    says(page, "Say who made the corrections")
    page.get_by_label("Who corrected them").fill("*ann*")
    button(page, "Show what would change").click()
    expect(panel.get_by_text("in conflict, for an adjudicator: 1")).to_be_visible()
    expect(panel.get_by_test_id("glide-cell-1-0")).to_contain_text("bob has worked on the same words here since")
    expect(panel.get_by_alt_text("The graph")).to_be_visible()
    settled(page)
    assert entry_of(trained, 60).stored.status == "unreviewed"
    double_click(button(page, "Take them in"))
    expect(button(page, "Undo the last import (2 sentences)")).to_be_visible()
    assert (entry_of(trained, 60).author, entry_of(trained, 60).stored.status) == ("*ann*", "draft")

    open_tab(page, "Release")
    button(page, "Make a release").click()
    expect(page.get_by_text("sentences that wait for an adjudicator: 1")).to_be_visible()
    with page.expect_download() as download:
        button(page, "Download the release").click()
    with zipfile.ZipFile(download.value.path()) as archive:
        assert {name: archive.read(name) for name in archive.namelist()} == contents_of(make_release(trained))

    page.goto(f"{server.url}/review?queue=conflicts")
    assert Review(page).sentence == 61
    expect(page.get_by_text("bob and *ann* (imported) differ")).to_be_visible()
