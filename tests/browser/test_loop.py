import re
import socket
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from g2g_core import read, write
from g2g_core.evaluation.experiments import COMPARISON, Choices, run_project_experiment
from g2g_core.project import jobs
from g2g_core.review.queues import upcoming
from g2g_core.rounds.schedule import latest_report
from tests.browser.driving import Review, Server, choose, double_click, go_to, open_tab, settled
from tests.samples import demo, entry_of, submit, without_graphs
from tests.visitors import first_words


def test_a_correction_reaches_the_training_data_and_the_export(project, serve, page):
    server = serve(project)
    page.goto(server.url)
    expect(page.get_by_text("Round 1:")).to_be_visible()
    expect(page.get_by_text("Disputed arcs in round 1")).to_be_visible(timeout=120_000)

    page.get_by_role("button", name="Start reviewing").click()
    page.wait_for_url("**/review?*sentence=*")
    review = Review(page, server)
    number = review.sentence
    assert [number] == upcoming(project, None, None, 1)
    expect(page.locator(".reason")).to_contain_text("The parsers differ on")
    before = review.arcs()
    head, word, label = next(arc for arc in sorted(before) if arc[0])
    review.label(head, word, label).click()
    review.keys("dMATL\n")
    page.get_by_role("button", name="Accept").click()
    review.saved()
    assert review.sentence != number
    corrected = before - {(head, word, label)} | {(head, word, "dMATL")}

    go_to(page, "Rounds")
    page.get_by_role("button", name="Train a new round").click()
    expect(page.get_by_text("Round 2:")).to_be_visible()
    expect(page.get_by_text("0 accepted sentences that round 2 has not")).to_be_visible(timeout=120_000)
    round_id, report = latest_report(project)
    entry = entry_of(project, number)
    assert (round_id, entry.revision_id in report.trained_on, set(entry.pair.target)) == (2, True, corrected)

    go_to(page, "Data")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CoNLL-U").click()
    sentence = read(download.value.path())[number - 1]
    assert (set(sentence.graph), sentence.comment("g2g_status"), sentence.comment("g2g_round")) == (
        corrected,
        "accepted",
        "1",
    )


def test_a_project_from_uploaded_files_works_on_drafts_without_its_encoder(trained, serve, page, tmp_path, monkeypatch):
    monkeypatch.setenv("G2G_ENCODER", str(tmp_path / "no" / "model"))
    write(without_graphs(demo()[:9]), tmp_path / "source.conllu")
    write(demo()[:4], tmp_path / "parallel.conllu")
    (tmp_path / "bad.conllu").write_text("1\tword\n")
    page.goto(f"{serve(trained).url}/data")

    def upload(index, name):
        page.locator("input[type=file]").nth(index).set_input_files(tmp_path / name)
        expect(page.get_by_text(name).first).to_be_visible()
        expect(page.get_by_role("button", name="Make the project")).to_be_enabled()

    open_tab(page, "New project")
    page.get_by_label("Name", exact=True).fill("My **own** $x$")
    upload(0, "source.conllu")
    upload(1, "bad.conllu")
    page.get_by_role("button", name="Make the project").click()
    expect(page.get_by_role("alert")).to_contain_text("bad.conllu, line 1: expected 10 columns")
    upload(1, "parallel.conllu")
    page.get_by_role("button", name="Make the project").click()

    expect(page.get_by_role("heading", level=1)).to_have_text("My **own** $x$")
    expect(page.get_by_text("could not be downloaded")).to_be_visible(timeout=60_000)
    go_to(page, "Review")
    expect(page.locator(".reason")).to_contain_text("first conversion")


def test_search_rewrite_undo_and_review(server, trained, page):
    page.goto(f"{server.url}/corpus?pattern=pattern {{ W [lemma=the]; H -[mDEPD]-> W }}")
    open_tab(page, "Rewrite all matches")
    choose(page.get_by_role("combobox", name="New label"), "dMATL", typed=True)
    expect(rewrite := page.get_by_role("button", name="Rewrite")).to_be_visible()
    settled(page)
    submit(trained, 60)  # after the preview
    double_click(rewrite)
    expect(page.get_by_text(re.compile(r"Rewrote \d\d sentences.*since the preview: 1"))).to_be_visible()
    assert (3, 1, "dMATL") in entry_of(trained, 1).pair.target.arcs
    double_click(page.get_by_role("button", name="Undo the last rewrite"))
    expect(page.get_by_text(re.compile(r"Put back \d\d sentences"))).to_be_visible()
    assert entry_of(trained, 1).pair.target == demo()[0].graph
    page.get_by_role("button", name="Review these").click()
    expect(page.locator(".heading")).to_contain_text("Search results (1 of")
    expect(page.locator(".word.marked").first).to_be_visible()
    expect(page.locator(".provenance")).to_have_text("“The”: Given with the parallel set.")


def test_the_other_pages_show_their_content(server, trained, page):
    choices = Choices(methods=["dft"], folds=2)
    job = jobs.reserve(trained, COMPARISON, choices)
    page.goto(f"{server.url}/methods")
    expect(page.get_by_role("button", name="Cancel the comparison")).to_be_visible()
    settled(page)
    assert not page.get_by_text("No comparison").count()
    jobs.cancel(trained, COMPARISON, job)
    run_project_experiment(trained, choices, lambda step, done: None)
    page.reload()
    expect(page.get_by_text("25 parallel and 50 test sentences")).to_be_visible()
    page.get_by_role("tab", name="Switching table").click()
    expect(page.get_by_test_id("stDataFrame").first).to_contain_text("mDEPD")
    go_to(page, "Corpus")
    page.get_by_text("Consistency").click()
    expect(page.get_by_text("treat the same two words differently")).to_be_visible()
    go_to(page, "Guideline")
    open_tab(page, "Notes and shape")
    page.get_by_label("Name", exact=True).fill("Ours")
    page.get_by_role("button", name="Save the guideline").click()
    expect(page.get_by_text("The guideline was saved.")).to_be_visible()
    assert (trained.guideline.name, len(trained.guideline.labels)) == ("Ours", 71)


def test_streamlit_run_serves_the_demo_on_loopback_only(page, tmp_path, monkeypatch):
    monkeypatch.setenv("G2G_HOME", str(tmp_path))
    monkeypatch.setenv("G2G_ENCODER", str(tmp_path / "no" / "model"))
    server = Server(None)
    options = [f"--server.port={server.port}", "--server.headless=true"]
    server.start([sys.executable, "-m", "streamlit", "run", "app.py", *options], cwd=Path(__file__).parents[2])
    try:
        page.goto(server.url)
        expect(page.get_by_text("140 of 440 sentences accepted")).to_be_visible(timeout=120_000)
        with pytest.raises(OSError):
            socket.create_connection(("127.0.0.2", server.port), timeout=1)
        assert "served to this machine only" in first_words("other.example", server.port)
    finally:
        server.kill()
