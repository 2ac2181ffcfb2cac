"""When the editor sends its changes again, on the browser's simulated clock."""

from itertools import pairwise
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[2] / "pages" / "editor" / "outbox.js"
START = """async () => {
  const { Outbox } = await import("/outbox.js");
  window.sent = [];
  const record = (tick, changes) => sent.push({ tick, at: Date.now(), sentences: changes.map(one => one.sentence) });
  window.outbox = new Outbox("project", record, () => {});
}"""
CONFIRM = """() => {
  const receipts = outbox.changes.map(change => [`${change.writer}:${change.number}`, { outcome: "saved" }]);
  outbox.receive({ tick: sent.at(-1).tick, receipts: Object.fromEntries(receipts) });
  sent.length = 0;
}"""


@pytest.fixture
def outbox(page):
    page.route("**/", lambda route: route.fulfill(content_type="text/html", body=""))
    page.route("**/outbox.js", lambda route: route.fulfill(content_type="text/javascript", path=SOURCE))
    page.clock.install(time=0)
    page.goto("http://127.0.0.1:8501/")  # answered by the routes above, not by a server
    page.clock.pause_at(3600)
    page.evaluate(START)
    return page


def unanswered(page, sentence, seconds):
    """Add a change, and give the messages sent while no answer comes."""
    page.evaluate("sentence => outbox.add({ kind: 'draft', sentence })", sentence)
    page.clock.run_for(seconds * 1000)
    return page.evaluate("sent")


def pauses(messages):
    return [(later["at"] - earlier["at"]) / 1000 for earlier, later in pairwise(messages)]


def test_resending_slows_down_but_never_stops(outbox):
    messages = unanswered(outbox, 7, 60)
    waits = pauses(messages)
    assert all(message["sentences"] == [7] for message in messages)
    assert waits == sorted(waits) and waits[0] <= 2 and 6 <= waits[-1] <= 7
    assert sum(waits) > 53


def test_an_answer_ends_the_resending_and_makes_it_quick_again(outbox):
    unanswered(outbox, 7, 30)
    outbox.evaluate(CONFIRM)
    outbox.clock.run_for(30_000)
    assert outbox.evaluate("sent") == []
    messages = unanswered(outbox, 8, 3)
    assert [message["sentences"] for message in messages] == [[8], [8]]
