"""What Review says of the main queue."""

from g2g_core.active.acquisition import words_with_label
from g2g_core.active.plan import Plan
from g2g_core.review.queues import queue_line, upcoming
from g2g_core.review.saves import save
from g2g_core.rounds.queue_order import set_plan
from tests.samples import change_to, entry_of, guesses_of, submit


def test_a_spot_review_lowers_what_is_left(trained):
    set_plan(trained, Plan(spot=True))
    for left in (50, 49, 48):
        assert queue_line(trained, None, None) == f"Most doubtful first, {left} left"
        entry = entry_of(trained, upcoming(trained, None, None, 1)[0])
        save(trained, change_to(entry, entry.pair.target, "spot", settled=[1]))


def test_a_focus_says_when_it_has_run_out(trained):
    set_plan(trained, Plan(labels=["TIME"]))
    in_focus = [number for number, one in guesses_of(trained, 1).items() if words_with_label(one, ["TIME"])]
    assert 0 < len(in_focus) < 50
    for number in in_focus:
        assert "with a focus on TIME" in queue_line(trained, None, None)
        submit(trained, number)
    assert queue_line(trained, None, None).startswith("The focus on TIME has run out. Most doubtful first")
