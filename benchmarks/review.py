"""The app's response times in Chromium, at the 95th percentile, on all of EWT and on ten times EWT.

`pages` and `scale` need the project that `benchmarks.speed --only round` leaves in the same work folder. `layers` times
PropBank with rules, senses and a language model's answers, and without them.
"""

import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
from playwright.sync_api import Page, sync_playwright

from benchmarks import ask
from benchmarks.common import Ewt, arguments, g2g
from benchmarks.rules import LABELS
from g2g_core.conversion.preparation import prepare
from g2g_core.edits.guideline import set_constraint_state
from g2g_core.exchange.new_projects import create_project
from g2g_core.models.config import Settings
from g2g_core.project.project import Project
from tests.browser.chromium import FLAGS, installed_chromium
from tests.browser.driving import Review, Server, link_to

# From the key going down until the drawing is laid out, and until the next frame has been painted.
TIMED_KEY = """async (key) => {
  const editor = [...document.querySelectorAll(".st-key-editor *")]
    .find(element => element.shadowRoot).shadowRoot.querySelector(".editor");
  const before = editor.querySelector(".stage svg");
  await new Promise(done => requestAnimationFrame(() => setTimeout(done)));
  const start = performance.now();
  editor.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true, composed: true }));
  while ([before, null].includes(editor.querySelector(".stage svg"))) await new Promise(done => setTimeout(done));
  editor.querySelector(".stage svg").getBBox();
  const drawn = performance.now() - start;
  await new Promise(done => requestAnimationFrame(() => setTimeout(done)));
  return [drawn, performance.now() - start];
}"""
PAGES = {
    "Overview": "text=What next?",
    "Review": ".editor .word",
    "Corpus": "[data-testid=stDataFrame] canvas",
    "Rounds": ".scatterlayer .point",
    "Agreement": ".bars .point",
    "Methods": "text=Compare on this project",
    "Guideline": "[data-testid=stDataFrame] canvas",
    "Data": "text=Download a data sheet",
}
# It is meant to give work, not to be right.
_RULE = "rule r_LABEL { pattern { H -[source:LABEL]-> W; e: H -[ARG1]-> W; W << H } commands { e.label = ARG2 } }"
SEARCHES = [
    "pattern { V [upos=VERB]; V -[nsubj]-> S }",
    "pattern { H -[source:conj]-> W } without { H -[conj:and]-> W }",
    'pattern { H -[re"obl:.*"]-> W; W << H }',
    "pattern { A [upos=ADJ]; N [upos=NOUN]; A < N }",
    "pattern { H [lemma=give]; H -> W }",
]


def report(name: str, milliseconds: Sequence[float]) -> float:
    slow = float(np.percentile(milliseconds, 95))
    print(f"{name}: {slow:.0f} ms (median {np.median(milliseconds):.0f}, n={len(milliseconds)})", flush=True)
    return slow


@contextmanager
def opened(folder: Path) -> Iterator[Review]:
    server = Server(folder).start()
    try:
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=installed_chromium(), args=FLAGS).new_page()
            page.set_viewport_size({"width": 1400, "height": 900})
            page.set_default_timeout(300_000)
            start = time.perf_counter()
            page.goto(f"{server.url}/corpus")
            page.wait_for_selector(PAGES["Corpus"])
            print(f"first visit after a start, until the corpus can be searched: {time.perf_counter() - start:.1f} s")
            yield Review(page, server)
    finally:
        server.kill()


def time_editing(review: Review, name: str) -> float:
    edits, turns = [], []
    for _ in range(40):
        for key in "dzdz":
            edits.append(review.page.evaluate(TIMED_KEY, key))
            review.page.wait_for_timeout(100)
        turns.append(review.page.evaluate(TIMED_KEY, "Enter")[1])
        review.page.wait_for_timeout(300)
    review.saved()
    report(f"{name}: an edit drawn", [drawn for drawn, _ in edits])
    report(f"{name}: an edit on the screen", [painted for _, painted in edits])
    return report(f"{name}: the next sentence on the screen", turns)


def time_pages(page: Page) -> None:
    times: dict[str, list[float]] = {name: [] for name in PAGES}
    for _ in range(11):
        for name, sign in PAGES.items():
            link = link_to(page, name)
            link.wait_for()
            start = time.perf_counter()
            link.dispatch_event("click")
            page.locator(sign).first.evaluate("element => element")
            times[name].append(1000 * (time.perf_counter() - start))
            page.wait_for_selector("[data-test-script-state=notRunning]")
            page.wait_for_timeout(300)
    for name, (first, *later) in times.items():
        report(f"{name} opens (the first time: {first:.0f} ms)", later)


def time_searches(page: Page) -> None:
    link_to(page, "Corpus").click()
    page.get_by_text("Search by structure").click()
    page.get_by_test_id("stRadio").get_by_text("Pattern").click()
    times = []
    count = page.locator("p:has(> strong)").filter(has_text="sentence")
    for pattern in SEARCHES * 4:
        before = count.inner_text()
        page.get_by_role("textbox", name="Pattern").fill(pattern)
        start = time.perf_counter()
        page.keyboard.press("Control+Enter")
        while count.inner_text() == before:
            time.sleep(0.02)
        times.append(1000 * (time.perf_counter() - start))
        page.wait_for_timeout(300)
    report("a two-node search", times)


def time_turns(folder: Path) -> list[float]:
    """On a copy, since it accepts sentences."""
    shutil.rmtree(copy := folder.with_name("copy"), ignore_errors=True)
    with closing((project := Project(shutil.copytree(folder, copy))).database):
        for constraint in project.guideline.constraints:  # a breach would need a second Enter
            set_constraint_state(project, constraint, "dropped")
    with opened(copy) as review:
        turns = []
        for _ in range(40):
            review.page.wait_for_timeout(700)
            turns.append(review.page.evaluate(TIMED_KEY, "Enter")[1])
        review.saved()
    return turns


def compare_layers(data: Path, work: Path) -> None:
    bench, layered = ask.Bench(data, work), work / "layered"
    if not layered.exists():
        with closing((project := bench.create("unfinished", bench.gold.values(), senses=True)).database):
            ask.train(project)
            ask.prepare_trial(project)
            ask.ask(project, bench.answers.get, len(bench.gold))
            ask.train(project)
        (work / "ten.grs").write_text("\n".join(_RULE.replace("LABEL", label) for label in LABELS), "utf-8")
        g2g("rules", project.folder, work / "ten.grs", "--yes", home=work)
        project.folder.rename(layered)
    with bench.project("plain") as plain:
        folders = {"without them": plain.folder, "with rules, senses and answers": layered}
    turns = {name: list[float]() for name in folders}
    for name in [*folders] * 2:
        turns[name] += time_turns(folders[name])
    without, with_them = (report(f"the next sentence on the screen, {name}", own) for name, own in turns.items())
    print(f"with / without: {with_them / without:.2f}")


def main() -> None:
    options = arguments(__doc__, ["pages", "scale", "layers"])
    work = options.work
    if "layers" in options.only:
        compare_layers(options.data, work)
    if not {"pages", "scale"} & set(options.only):
        return
    for name in ("once", "tenfold"):
        shutil.rmtree(work / name, ignore_errors=True)
    shutil.copytree(work / "eud", work / "once", ignore=shutil.ignore_patterns("vectors"))
    with opened(work / "once") as review:
        once = time_editing(review, "EWT")
        if "pages" in options.only:
            time_pages(review.page)
            time_searches(review.page)
    if "scale" in options.only:
        ewt = Ewt(options.data)
        source = list(ewt.repeated(10))
        # With no encoder, no round trains beside the measurement: this project has drafts.
        settings = Settings(encoder=str(work / "no" / "encoder"))
        create_project(work / "tenfold", source, prepare(source, ewt.split("parallel")), settings).database.close()
        with opened(work / "tenfold") as review:
            print(f"next sentence, ten times EWT / EWT: {time_editing(review, 'ten times EWT') / once:.2f}")


if __name__ == "__main__":
    main()
