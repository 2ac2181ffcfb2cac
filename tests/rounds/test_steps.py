from g2g_core.project.round_record import Request
from g2g_core.review.cards import cards
from g2g_core.review.queues import upcoming
from g2g_core.rounds import steps
from g2g_core.rounds.schedule import latest_report


def test_only_the_last_step_changes_what_is_shown(trained, monkeypatch, new_round):
    def shown():
        return (
            cards(trained, range(1, 101)),
            upcoming(trained, None, None, 20),
            trained.guideline,
            latest_report(trained),
        )

    seen, publish = [shown()], steps.publish
    monkeypatch.setattr(steps, "publish", lambda *values: seen.append(shown()) or publish(*values))
    new_round(trained, Request(force=True))
    assert seen[0] == seen[1] != shown()
