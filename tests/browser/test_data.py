import zipfile

from playwright.sync_api import expect

from g2g_core import read, write
from tests.browser.driving import choose
from tests.samples import demo, without_graphs


def test_adding_an_archive_and_exporting_in_another_format(server, page, tmp_path):
    write(without_graphs(demo()[100:103]), tmp_path / "more.conllu.gz")
    page.goto(f"{server.url}/data")
    page.get_by_text("Add sentences, or").click()
    panel = page.locator(".st-key-adding")
    panel.locator("input[type=file]").set_input_files(tmp_path / "more.conllu.gz")
    expect(panel.get_by_text("more.conllu.gz")).to_be_visible()
    page.get_by_role("button", name="Add to this project").click()
    expect(page.get_by_text("Sentences added: 3.")).to_be_visible()

    page.get_by_text("A file for each source file").click()
    expect(page.get_by_role("button", name="Download the zip")).to_be_visible()
    choose(page.get_by_role("combobox", name="Export as"), "SemEval-2016")
    expect(page.get_by_text("cannot hold all of these")).to_be_visible()
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the zip").click()
    assert zipfile.ZipFile(download.value.path()).namelist().count("more.conllu.conll") == 1
    found = read(download.value.path())
    assert len(found) == 103 and found[0].graph == demo()[0].graph
