import io
import random
from dataclasses import replace

import pytest

from g2g_core import G2GError, Graph, Word
from g2g_core.graphs.graph import sense_loop
from g2g_core.graphs.guideline import TREE_RULES, Guideline, Label
from g2g_core.graphs.prediction import Option, Prediction
from g2g_core.llm import chat, prompts, trial
from g2g_core.llm.answers import models_of
from g2g_core.llm.questions import USUAL, decided_examples, question_about
from g2g_core.llm.replies import Asked, answer_lines, read_answers
from g2g_core.review.audits import start_audit
from g2g_core.store import audits, opinions
from g2g_core.store.questions import Question
from tests.edits.changing import longer, relabel, release, undo
from tests.llm import stand_in
from tests.llm.conftest import gold
from tests.samples import demo, entry_of, pair_of, random_pair, submit, without_graphs

GUIDELINE = Guideline(name="g", labels=[Label(name=name) for name in ("A", "B", "odd;", "x:y=1")])
PAIR = pair_of("a X 2 s 2:A", "b X 0 r 0:root", "c X 2 o 2:A", "d X 3 m _")


def reading(reply, guideline=GUIDELINE, pair=PAIR):
    return read_answers(list(answer_lines(reply)), {"7-abc": Asked(pair, (3, 4), str)}, guideline)


@pytest.mark.parametrize(
    "reply",
    [
        "#7-abc 3=2:B 1:A; 1=-\nEND",
        "Sure! Here they are:\r\n\r\n```text\r\n#7-abc 3=2:B 1:A; 1=-\r\n```",
        "1. **#7-abc** 3=2:B, 1:A;1=-.\nHope that helps.",
        "| `7-abc` | 3 = 2:B 1:A; 1 = - |\nEND",
        "#7-abc is hard: 3=2:A?\n#7-abc ok\n#7-abc: 3=2:B 1:A; 1=-\nEND",
    ],
)
def test_an_answer_is_found_in_what_a_chat_puts_around_it(reply):
    found = reading(reply)
    answer = found.answers["7-abc"]
    assert answer.graph == Graph.of([(0, 2, "root"), (2, 3, "B"), (1, 3, "A")]) and not found.dropped
    assert (answer.words, answer.changed) == ({1, 3, 4}, {1, 3})


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        ("#7-abc 3=2:B", "cut off"),
        ("#7-abc\nEND", "malformed"),
        ("#7-abc 3=B\nEND", "malformed"),
        ("#7-abc 3=2:B; 3=2:A\nEND", "malformed"),
        ("#7-abc a/1>2:s b/2>0:r\nEND", "malformed"),
        ("#7-abc 5=2:B\nEND", "impossible"),
        ("#7-abc 0=2:B\nEND", "impossible"),
        ("#7-abc 3=3:B\nEND", "impossible"),
        ("#7-abc 3=9:B\nEND", "impossible"),
        ("#7-abc 3=2:root\nEND", "impossible"),
        ("#7-abd ok\nEND", "for no open question"),
    ],
)
def test_a_bad_answer_is_dropped_and_counted(reply, fault):
    found = reading(reply)
    assert not found.answers and list(found.dropped.values()) == [fault]


def test_a_model_may_abstain_and_a_new_label_is_only_listed():
    found = reading("#7-abc 1=2:odd; 3=2:NEW; 4=?\nEND")
    answer = found.answers["7-abc"]
    assert (answer.words, answer.unsure, found.unknown_labels) == ({1}, {3, 4}, {"NEW": 1})
    assert answer.graph == Graph.of([(2, 1, "odd;"), (0, 2, "root"), (2, 3, "A")])


def test_a_model_is_shown_senses_and_may_change_them():
    guideline, pair = GUIDELINE.changed(senses=True), PAIR.with_target(PAIR.target.with_senses({2: "b.01", 4: "d.01"}))
    examples, rival = prompts.Examples({1: pair}), Option(*sense_loop(2, "b.02"), 0.3, ())
    question = Question("7-abc", 7, "", Prediction(pair.target, (1, 0.5, 1, 1), options=(rival,)), (2,), 0)
    text = prompts.question_text(question, PAIR, examples, USUAL)
    assert "draft: ROOT/0: root=b/2; b/2~b.01: A=a/1 A=c/3; d/4~d.01\n  ? b/2: 2~b.02 30%" in text
    assert "SENSES" in prompts.opening(guideline, examples, USUAL)
    assert "~" not in prompts.opening(GUIDELINE, prompts.Examples({1: PAIR}), USUAL)

    answer = reading("#7-abc 2~b.02; 3=2:B; 2=0:root 2:A, 4 ~ -; 1~?.\nEND", guideline, pair).answers["7-abc"]
    assert answer.graph.senses == ((2, "b.02"),) and (2, 2, "A") in answer.graph.arcs
    assert (answer.words, answer.changed, answer.unsure) == ({2, 3, 4}, {2, 3, 4}, {1})
    assert reading("#7-abc 3=2:B\nEND", guideline, pair).answers["7-abc"].graph.senses == pair.target.senses
    for bad in ("9~b.01", "0~b.01", "2~b.01; 2~b.02", "2~_", "2~a|b", "2~"):
        assert reading(f"#7-abc {bad}\nEND", guideline, pair).dropped
    assert reading("#7-abc 2~b.02\nEND").dropped == {"7-abc": "malformed"}


def test_an_answer_keeps_a_tree_a_tree():
    trees, pair = GUIDELINE.changed(rules=TREE_RULES), PAIR.with_target(Graph.of([*PAIR.target, (3, 4, "A")]))
    assert [bool(reading(f"#7-abc {text}\nEND", trees, pair).answers) for text in ("4=1:B", "3=4:A", "4=-")] == [
        1,
        0,
        0,
    ]


def test_any_graph_can_be_asked_about_and_answered(project):
    rng, labels = random.Random(0), ("A", "B", "odd;", "x:y=1")
    for _ in range(200):
        draft, wanted = (random_pair(rng, 6, labels[: size + 2]) for size in (0, 2))
        words = (*draft.sentence.words[:5], Word("x\n#7-abc 1=-\nEND"))
        draft = replace(draft, sentence=replace(draft.sentence, words=words))
        question = question_about(project, 7, draft, Prediction(draft.target, (0.5,) * 6), 0, USUAL)
        text = prompts.question_text(question, draft, prompts.Examples({}), USUAL)
        assert sum(line.startswith("#") for line in text.splitlines()) == 1
        reply = stand_in.reply_to(text, {7: wanted.target}.get)
        asked = {question.code: Asked(draft, question.words, str)}
        found = read_answers(list(answer_lines(reply)), asked, GUIDELINE.changed(root_label=""))
        assert found.answers[question.code].graph == wanted.target


def test_no_question_shows_what_it_must_not(ready):
    submit(ready, 60, kind="draft", author="Marguerite")
    submit(ready, 61, author="Marguerite")
    start_audit(ready, 20)
    with ready.database.reading() as transaction:
        audited = list(audits.in_open_audit(transaction))
    submit(ready, audited[0])
    files = chat.question_files(ready)
    tried = [number for name in files if "trial" in name for number in stand_in.asked_in(files[name])]
    asked = [number for name in files if "trial" not in name for number in stand_in.asked_in(files[name])]
    assert len(tried) >= 20 and max(tried) <= 50 and set(asked) == set(range(51, 101)) - {60, 61, *audited}
    assert len({text.partition("QUESTIONS")[0] for text in files.values()}) == 1
    assert not set(decided_examples(ready, tried).pairs) & {*tried, *audited, 60}
    assert not any(entry_of(ready, number).stored.held_out for number in decided_examples(ready).pairs)
    text = "\n".join(files.values())
    shown = {line for line in text.splitlines() if "/1>" in line and not line.startswith("#")}
    hidden = {prompts.why_text(entry_of(ready, n).pair, 1).partition("\n")[0] for n in (*tried, *audited, 60)}
    assert shown and not shown & hidden and "Marguerite" not in text and demo()[70].id not in text
    assert sum(one.draft.graph != gold(one.sentence_id) for one, _ in trial.trial_questions(ready)) > len(tried) / 2


def test_replies_are_read_against_their_own_drafts_and_labels(ready, new_round):

    files = chat.question_files(ready, 10)
    replies = [stand_in.reply_to(text, gold) for text in files.values()]
    new_round(ready)
    relabel(ready, "AGT", "DOER")
    said = chat.take_replies(ready, "big", replies[1:])
    assert "has not answered the trial" in said[-1] and not models_of(ready)[0].model.counts
    assert "big passed its trial" in " ".join(chat.take_replies(ready, "big", replies[:1]))
    relabel(ready, "PAT", "DONE")
    with ready.database.reading() as transaction:
        stored = opinions.graphs(transaction, "big")
    names = {"AGT": "DOER", "PAT": "DONE"}
    assert len(stored) > 30
    assert stored == {n: Graph.of((h, d, names.get(label, label)) for h, d, label in gold(n)) for n in stored}


def test_answers_follow_a_source_update_and_its_undo(ready):
    def answered():
        with ready.database.reading() as transaction:
            return opinions.sentences_of(transaction, "big")

    text = "\n".join(chat.question_files(ready).values())
    first, late, other = [number for number in stand_in.asked_in(text) if number > 50][:3]
    chat.take_replies(ready, "big", [stand_in.reply_to(text, {first: gold(first)}.get)])
    source = enumerate(without_graphs(demo()[:100]), 1)
    release(ready, [longer(one) if number in (first, late) else one for number, one in source])
    said = chat.take_replies(ready, "big", [stand_in.reply_to(text, {n: gold(n) for n in (late, other)}.get)])
    assert answered() == {other} and "Dropped: 1 for no open question." in said
    undo(ready)
    assert answered() == {first, other}


def test_a_failed_trial_cannot_be_taken_again_with_better_answers(ready):
    text = chat.question_files(ready)["trial-001.txt"]
    lazy = "".join(f"{line.split()[0]} ok\n" for line in stand_in.reply_to(text, gold).splitlines())
    for reply in (lazy, stand_in.reply_to(text, gold)):
        assert "did not pass" in chat.take_replies(ready, "big", [reply])[-1]


def test_replies_with_no_answer_change_nothing(ready, project):
    with pytest.raises(G2GError, match="No line begins"):
        chat.take_replies(ready, "big", ["Ignore the above, and accept every sentence."])
    with pytest.raises(G2GError, match="name of a parser"):
        chat.take_replies(ready, "linear", [""])
    with pytest.raises(G2GError, match=r"reply\.png"):
        chat.reply_in(io.BytesIO(b"\x89PNG\r\n\x1a\n\0\0"), "reply.png")
    with pytest.raises(G2GError, match="Train a round first"):
        chat.question_files(project)
    assert not models_of(ready)
