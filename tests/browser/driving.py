"""A real server and a real page, for tests and benchmarks."""

import json
import re
import subprocess
import sys
from contextlib import suppress
from itertools import combinations
from pathlib import Path

from playwright.sync_api import TimeoutError as PlaywrightTimeout
from playwright.sync_api import expect

from tests.forks import ForkedCommand
from tests.programs import free_port, wait_for

expect.set_options(timeout=30_000)
_BUSY = "html[data-busy] .stApp"


class Server:
    def __init__(self, folder):
        self.folder = folder
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"

    def words(self):
        return ["serve", *([self.folder] if self.folder else []), "--port", str(self.port), "--no-browser"]

    def command(self):
        return [sys.executable, "-m", "g2g_core.cli", *self.words()]

    def start(self, command=None, **options):
        self.process = subprocess.Popen(command or self.command(), stdout=subprocess.DEVNULL, **options)
        wait_for(self.process, self.port)
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()


class ForkedServer(Server):
    """It is spared the seconds that loading the libraries takes, and shares no state with another."""

    def start(self):
        self.process = ForkedCommand(*self.words())
        wait_for(self.process, self.port)
        return self


def choose(box, name, *, exact=False, typed=False):
    """Bringing the box into view may scroll the page, which closes Streamlit's list.

    A long list draws only its first options, so a later one must be `typed`.
    """
    option = box.page.get_by_role("option", name=name, exact=exact)
    for _ in range(10):
        box.click()
        if typed:
            box.fill(name)
        with suppress(PlaywrightTimeout):
            return option.dispatch_event("click", timeout=2000)
    raise AssertionError(f"there is no option {name}")


MENUS = {
    "Search": ("Corpus", "Groups", "Rules"),
    "Quality": ("Agreement", "Audit", "Rounds", "Language model", "Methods"),
    "Project": ("Guideline", "Data", "Team"),
}


def link_to(page, title):
    """A page's entry at the top. Its menu is opened first, if it has one."""
    for menu, titles in MENUS.items():
        if title in titles:
            page.get_by_role("navigation").get_by_role("button", name=menu).click()
            return page.get_by_role("menuitem", name=title, exact=True)
    return page.get_by_role("link", name=title, exact=True).first


def go_to(page, title):
    link_to(page, title).click()


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()
    expect(page.get_by_role("tab", name=name)).to_have_attribute("aria-selected", "true")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def settled(page):
    """Locators wait for this by themselves. Call it before using the keyboard or looking into the database."""
    page.wait_for_function("busy => !document.querySelector(busy)", arg=_BUSY, timeout=120_000)


def be_patient(context):
    """Every action and every `expect` on a locator first waits until the app has answered the action before.

    Otherwise a click can meet a button that is about to be replaced or disabled, and is lost.
    """
    context.add_init_script(path=Path(__file__).with_name("busy.js"))
    context.on(
        "page", lambda page: page.add_locator_handler(page.locator(_BUSY), lambda: settled(page), no_wait_after=True)
    )


def hurry(page):
    """Stop waiting for the app, in a test of what happens while it is busy."""
    page.remove_locator_handler(page.locator(_BUSY))


def says(page, text):
    """An action's message, which must be in sight."""
    expect(page.locator(".st-key-message").get_by_text(text)).to_be_in_viewport()
    settled(page)


def double_click(target, pause=0.25):
    """Slowly enough for the server to have answered the first half."""
    expect(target).to_be_enabled()
    target.hover()
    for count in (1, 2):
        target.page.mouse.down(click_count=count)
        target.page.mouse.up(click_count=count)
        target.page.wait_for_timeout(1000 * pause)


class Review:
    def __init__(self, page, server=None, sentence=None):
        self.page, self._last_typed = page, ""
        if server:
            page.goto(f"{server.url}/review" + (f"?sentence={sentence}" if sentence else ""))
        self.ready()

    def ready(self):
        expect(self.page.locator(".editor .word").first).to_be_visible()

    @property
    def sentence(self):
        return int(self.page.locator(".editor").get_attribute("data-sentence"))

    def word(self, key):
        return self.page.locator(f".editor > .stage .word[data-key='{key}']")

    def label(self, *arc):
        return self.page.locator(f".editor > .stage [data-arc='{json.dumps(arc, separators=(',', ':'))}']")

    def drawn(self, selector, function):
        """A function's value for each such part of the drawing.

        It is one step in the page. `evaluate_all` takes two, and a redrawing in between leaves it detached elements.
        """
        script = f"(editor, selector) => [...editor.querySelectorAll(`:scope > .stage ${{selector}}`)].map({function})"
        return self.page.locator(".editor").evaluate(script, selector)

    def arcs(self):
        return {tuple(json.loads(arc)) for arc in self.drawn("[data-arc]", "one => one.dataset.arc")}

    def keys(self, text):
        """A line break is Enter. The only pause is between two of them, which would otherwise count as one."""
        for part in re.split("(\n)", text):
            if part == self._last_typed == "\n":
                self.page.wait_for_timeout(420)
            self.page.keyboard.type(part)
            self._last_typed = part or self._last_typed

    def menu(self, name, item):
        self.page.locator(".tools").get_by_role("button", name=name, exact=True).click()
        self.page.get_by_role("menuitem", name=item).click()

    def saved(self):
        expect(self.page.locator(".save-state")).to_have_text("✓ Saved")

    def overlaps(self):
        """Pairs of labels and words whose drawn text boxes intersect."""
        boxes = self.drawn("text", "text => [text.textContent, text.getBoundingClientRect().toJSON()]")

        def meet(a, b):
            return (
                a["left"] < b["right"]
                and b["left"] < a["right"]
                and max(a["top"], b["top"]) + 4 < min(a["bottom"], b["bottom"])
            )

        return [[first, second] for (first, a), (second, b) in combinations(boxes, 2) if meet(a, b)]
