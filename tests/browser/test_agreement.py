from itertools import combinations

from playwright.sync_api import expect

from g2g_core import write
from g2g_core.evaluation.project_agreement import AgreementView
from g2g_core.review.queues import disputed_queue
from g2g_core.search.view import CorpusView
from tests.browser.driving import go_to
from tests.samples import demo, submit


def chart(page, title):
    return page.locator(f"[class*='st-key-{title.replace(' ', '-')}']")


def click_first(page, title):
    chart(page, title).locator(".point").first.click(force=True)


def open_tab(page, name, title):
    page.get_by_role("tab", name=name).click()
    expect(chart(page, title).locator(".point").first).to_be_attached()


def test_a_committee_of_three_from_each_kind_of_mark_to_its_words_and_back(trained, serve, page):
    found = AgreementView(CorpusView(trained)).current()
    page.set_viewport_size({"width": 1024, "height": 1000})
    page.goto(f"{serve(trained).url}/agreement")  # the server's first request, which Streamlit routes around app.py
    expect(page.get_by_text(f"GGLT and LINEAR {found.matrix['GGLT', 'LINEAR']:.1f}")).to_be_visible()
    click_first(page, "Labels by expected errors")
    label = found.errors[0].label
    expect(page.locator(".heading")).to_contain_text(f"Disputed: {label} (1 of")
    expect(page.locator(".editor")).to_have_attribute("data-sentence", str(disputed_queue(trained, label).ids[0]))
    expect(page.locator(".st-key-review-panel")).to_contain_text("LS, GGLT, LINEAR. A dashed arc")
    expect(page.get_by_role("img", name="The graph", exact=True)).to_be_visible()
    page.get_by_role("button", name="Back to the main queue").click()
    expect(page.locator(".heading")).to_contain_text("Most doubtful first")

    go_to(page, "Agreement")
    open_tab(page, "Labels", "Agreement by label")
    cells = chart(page, "Which labels").locator(".point path")
    boxes = cells.evaluate_all("cells => cells.map(cell => cell.getBoundingClientRect().toJSON())")
    assert len(boxes) > 10 and not any(
        abs(a["x"] - b["x"]) < a["width"] and abs(a["y"] - b["y"]) < a["height"] for a, b in combinations(boxes, 2)
    )
    least, most = found.labels[0], max(found.labels, key=lambda one: one.disputed)
    assert least.f1 == 0
    for order, label in (("Least agreement", least.label), ("Most disputed arcs", most.label)):
        page.get_by_text(order).click()
        expect(chart(page, "Agreement by label").locator(".ytick").first).to_have_text(label)
        click_first(page, "Agreement by label")
        expect(page.locator(".heading")).to_contain_text(f"Disputed: {label} (1 of")
        expect(page.locator(".word.marked").first).to_be_visible()
        page.go_back()
        expect(page.get_by_role("radio", name=order)).to_be_checked()
    chart(page, "Every label").locator(".dvn-scroller").click(position={"x": 30, "y": 50})
    expect(page.locator(".heading")).to_contain_text(f"Disputed: {least.label} (1 of")
    for tab, title, heading in (
        ("Labels", "Which labels", "against"),
        ("Where", "POS", "POS: "),
        ("Parsers", "Parser against", "LS against GGLT"),
        ("Parsers", "Over rounds", "in round 1"),
    ):
        page.go_back()
        open_tab(page, tab, title)
        click_first(page, title)
        expect(page.locator(".heading")).to_contain_text(heading)

    for number in found.with_label(least.label):
        submit(trained, number)
    page.go_back()
    open_tab(page, "Labels", "Agreement by label")
    page.get_by_text("Least agreement").click()
    expect(chart(page, "Agreement by label").locator(".ytick").first).to_have_text(least.label)
    click_first(page, "Agreement by label")
    expect(page.get_by_text("Its sentences have all been reviewed")).to_be_visible()


def test_another_parser_is_imported_compared_and_reported(trained, server, page, tmp_path):
    write(demo()[:100], tmp_path / "theirs.conllu")
    page.goto(f"{server.url}/agreement")
    page.get_by_role("button", name="Add a parser").click()
    page.get_by_role("button", name="Import").click()
    expect(page.get_by_text("Choose a file with the parser's output first")).to_be_visible()
    page.locator("input[type=file]").first.set_input_files(tmp_path / "theirs.conllu")
    page.get_by_role("button", name="Import").click()
    expect(page.get_by_text(f"{', '.join(trained.settings.members)}, theirs agree")).to_be_visible()
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Compare").click()
    page.get_by_text("Ignore labels").click()
    page.get_by_text("GGLT", exact=True).last.click()
    others = ", ".join(name for name in [*trained.settings.members, "theirs"] if name != "GGLT")
    sentence = page.get_by_text(f"{others} agree with an unlabelled F1")
    expect(sentence).to_be_visible()
    page.keyboard.press("Escape")
    for _ in range(2):
        click_first(page, "Labels by expected errors")
        expect(page.locator(".heading")).to_contain_text("(1 of")
        page.go_back()
        expect(sentence).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="Report as HTML").click()
    page.set_content(download.value.path().read_text("utf-8"))
    expect(page.get_by_role("heading", level=1)).to_contain_text(f"{others}, with labels ignored")
    expect(page.locator(".xtick text").first).to_be_visible()
    assert not page.locator(".xtick text, .ytick text, .y2tick text, .xtitle").evaluate_all(
        """texts => texts.filter(text => {
          const [own, frame] = [text, text.closest("svg")].map(one => one.getBoundingClientRect());
          return own.top < frame.top - 1 || own.bottom > frame.bottom + 1 || own.right > frame.right + 1;
        }).map(text => text.textContent)"""
    )
