"""The keys and clicks that a wrong word takes in Review, made by a script in a laptop's window."""

import json
import shutil
from collections import Counter
from pathlib import Path

from playwright.sync_api import Locator, sync_playwright

from benchmarks.common import Ewt, arguments, g2g, propbank_split
from g2g_core import Arc, Graph, Sentence, read, write
from g2g_core.graphs.graph import changed_nodes
from tests.browser.chromium import FLAGS, installed_chromium
from tests.browser.driving import Review, Server

SENTENCES = 60
_PAUSE = 520  # milliseconds; sooner, a click in the same place would be half of a double click
# Whether a click at the element's middle would meet it.
IN_SIGHT = """one => {
  const box = one.getBoundingClientRect();
  return one.contains(one.getRootNode().elementFromPoint(box.x + box.width / 2, box.y + box.height / 2));
}"""


def task(name: str, data: Path) -> tuple[list[Sentence], list[Sentence]]:
    """The parallel set, and the other sentences of the corpus."""
    if name == "propbank":
        return propbank_split(data, "parallel"), propbank_split(data, "valid")
    sdg = read(data / "ewt-sdg" / "ewt-sdg.conllu")
    return sdg[160:], sdg[:160]


class Annotator:
    """Knows the right graph, and takes the cheapest way that is in sight. A key, a click and a drag each count 1."""

    def __init__(self, review: Review) -> None:
        self.review, self.page, self.counts = review, review.page, Counter[str]()

    def correct(self, gold: Graph) -> None:
        wrong = changed_nodes(Graph.of(self.review.arcs()), gold)
        strong = self.page.locator(".word.doubtful.strong").evaluate_all("all => all.map(one => +one.dataset.key)")
        self.counts.update(errors=len(wrong), strong=len(strong), strong_and_wrong=len(wrong.intersection(strong)))
        while wrong:
            right = {word: gold.incoming()[word] for word in sorted(wrong)}
            at_once = next((word for word, arcs in right.items() if self._button(word, arcs)), None)
            self._correct_word(word := at_once or min(wrong), right[word])
            wrong.remove(word)
        assert Graph.of(self.review.arcs()) == gold

    def _button(self, word: int, arcs: list[Arc]) -> Locator | None:
        """The button in sight that gives a word these arcs."""
        wanted = json.dumps(
            sorted(f"{head} {word} {label}" for head, _, label in arcs) or [word], separators=(",", ":")
        )
        found = self.page.locator(f"[data-analysis='{wanted}']")
        return found if found.count() and found.evaluate(IN_SIGHT) else None

    def _correct_word(self, word: int, right: list[Arc]) -> None:
        now = {Arc(*arc) for arc in self.review.arcs() if arc[1] == word}
        extra, missing = sorted(now - set(right)), sorted(set(right) - now)
        button, cost = self._button(word, right), 1
        if not button:
            self.review.keys(f"g{word}\n")  # it counts as the click on the word, if the button is then taken
            button, cost = self._button(word, right), 2
        self.counts["on the screen"] += bool(button)
        is_one_drag = len(extra) == len(missing) == 1 and extra[0].label == missing[0].label and missing[0].head
        if button and (cost == 1 or not is_one_drag):
            self._click(button)
            self.counts["actions"] += cost - 1
            return
        for arc in missing:
            self._make(arc, extra)
        for arc in extra:
            if tuple(arc) in self.review.arcs():
                self._click(self.review.label(*arc), self.page.locator(".chooser").get_by_role("button", name="Delete"))

    def _make(self, arc: Arc, extra: list[Arc]) -> None:
        """Relabel or move one of the `extra` arcs if that will do, or else draw a new one."""
        same_head = next((old for old in extra if old.head == arc.head), None)
        same_label = next((old for old in extra if old.label == arc.label and old.head), None)
        if not arc.head:
            self._click(self.review.word(arc.dependent))
            self._type("a0 \n")
        elif same_head:
            self._click(self.review.label(*same_head))
            self._pick(arc.label)
        else:
            # The running text has every word in sight, however wide the drawing is.
            words = [self.page.locator(f".own [data-key='{node}']") for node in arc[:2]]
            self.page.wait_for_timeout(_PAUSE)
            (self.review.label(*same_label) if same_label else words[0]).drag_to(words[not same_label])
            self.counts["actions"] += 1
            if not same_label:
                self._pick(arc.label)

    def _pick(self, label: str) -> None:
        row = self.page.locator(".chooser li").filter(has=self.page.get_by_text(label, exact=True))
        for letter in label:
            if row.count() == 1 and row.evaluate(IN_SIGHT):
                break
            self._type(letter)
        self._click(row.first)

    def _click(self, *targets: Locator) -> None:
        for target in targets:
            self.page.wait_for_timeout(_PAUSE)
            target.click()
            self.counts["actions"] += 1

    def _type(self, text: str) -> None:
        self.review.keys(text)
        self.counts["actions"] += len(text)


def main() -> None:
    options = arguments(__doc__, ["propbank", "sdg"])
    work: Path = options.work
    source = {sentence.id: sentence for sentence in Ewt(options.data).source}
    for name in options.only:
        parallel, waiting = task(name, options.data)
        if not (trained := work / f"corrections-{name}").exists():
            write(
                (source[one.id] for one in ((*parallel, *waiting) if name == "propbank" else (*waiting, *parallel))),
                work / "source.conllu",
            )
            write(parallel, work / "parallel.conllu")
            g2g("init", trained, work / "source.conllu", "--parallel", work / "parallel.conllu", home=work)
            g2g("train", trained, home=work)
        shutil.rmtree(work / "corrected", ignore_errors=True)
        server = Server(shutil.copytree(trained, work / "corrected")).start()
        try:
            with sync_playwright() as playwright:
                page = playwright.chromium.launch(executable_path=installed_chromium(), args=FLAGS).new_page()
                page.set_viewport_size({"width": 1366, "height": 657})
                annotator = Annotator(Review(page, server, 1))
                page.get_by_role("button", name="Hide").click()
                for sentence in waiting[:SENTENCES]:
                    annotator.review.keys(f"G{sentence.id}\n")
                    page.locator(".name").get_by_text(sentence.id, exact=True).wait_for()
                    annotator.correct(sentence.graph)
        finally:
            server.kill()
        counts = annotator.counts
        print(
            f"{name}: {counts['errors']} wrong words, {counts['actions'] / counts['errors']:.2f} keys and clicks each; "
            f"{counts['on the screen'] / counts['errors']:.0%} with the right analysis on the screen; "
            f"{counts['strong_and_wrong'] / counts['strong']:.0%} of {counts['strong']} strongly marked words wrong",
            flush=True,
        )


if __name__ == "__main__":
    main()
