import threading
import zipfile

from playwright.sync_api import expect

from g2g_core.llm.answers import models_of
from tests.browser.driving import Review, button, says, settled
from tests.llm import stand_in
from tests.llm.conftest import gold

KEY = "sk-made-up-for-this-test"


def fill(page, label, text):
    page.get_by_role("textbox", name=label).fill(text)
    page.keyboard.press("Enter")
    settled(page)


def test_a_lead_asks_a_server_and_a_chat_and_a_reviewer_asks_why(trained, server, page):
    page.set_viewport_size({"width": 1366, "height": 657})
    seen_running = threading.Event()  # or a quick run would end before the page shows it
    with stand_in.serving(lambda request: seen_running.wait(60) and stand_in.knowing(gold)(request)) as model:
        page.goto(f"{server.url}/ask")
        fill(page, "The server's address", f"{model.url}/other")
        fill(page, "Key, if it needs one", "for another address")
        fill(page, "The server's address", model.url)
        expect(page.get_by_role("textbox", name="Key, if it needs one")).to_be_empty()
        fill(page, "Key, if it needs one", KEY)
        fill(page, "The model's name there", "big")
        expect(button(page, "Send the questions")).to_be_in_viewport()
        button(page, "Send the questions").click()
        expect(page.get_by_role("dialog")).to_contain_text("on this machine")
        assert not model.requests
        button(page, "Yes, send the questions").click()
        expect(button(page, "Cancel the run")).to_be_visible()
        seen_running.set()
        expect(page.get_by_text("big passed its trial").first).to_be_visible(timeout=120_000)
        expect(button(page, "Train a round with its answers")).to_be_visible()
        assert {one.headers["Authorization"] for one in model.requests} == {f"Bearer {KEY}"}
        settled(page)
        assert KEY not in page.content()

        page.get_by_role("button", name="Reviewers may ask why").click()
        page.get_by_label("How many more times").fill("2")
        button(page, "Save").click()
        says(page, "2 more times")
        page.reload()
        page.get_by_role("tab", name="Use a chat").click()
        fill(page, "The model's name", "chat")
        with page.expect_download() as download:
            button(page, "Download the questions").click()
        with zipfile.ZipFile(download.value.path()) as files:
            replies = [stand_in.reply_to(files.read(name).decode(), gold) for name in files.namelist()]
        page.get_by_label("Or paste one").fill("Here you are:\n```\n" + "\n".join(replies) + "\n```")
        button(page, "Take the answers").click()
        says(page, "chat passed its trial")
        button(page, "Switch off").last.click()
        says(page, "chat is switched off")
        assert [one.model.counts for one in models_of(trained)] == [True, False]

        model.respond = lambda request: stand_in.completion(request, "Because **it** <b>acts</b>.")
        review = Review(page, server, 70)
        review.menu("View", "Ask the language model why")
        review.word(2).click()
        button(page, "Ask big about word 2").click()
        expect(page.get_by_text("Because **it** <b>acts</b>.")).to_be_visible()
        assert review.sentence == 70 and model.requests[-1].headers["Authorization"] == f"Bearer {KEY}"
