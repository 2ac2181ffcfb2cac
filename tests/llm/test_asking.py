import sqlite3
import threading
import time
from collections import Counter
from contextlib import closing

import pytest

from g2g_core import G2GError
from g2g_core.llm import asking, client, keys, why
from g2g_core.llm.answers import models_of
from g2g_core.llm.client import Server
from g2g_core.project import jobs
from g2g_core.project.accounts import add_account
from g2g_core.project.people import Person
from g2g_core.rounds.opinions import opinion_names
from tests.llm import stand_in
from tests.llm.conftest import ask, gold
from tests.llm.stand_in import asked_in, completion, knowing, refusal, reply_to
from tests.programs import free_port
from tests.samples import eventually

KEY = "sk-made-up-for-this-test"
SOON = {"retry-after-ms": 1}


def answered(project):
    return sum(one.answers for one in models_of(project))


def times_answered(server):
    return Counter(number for one in server.requests if one.tokens for number in asked_in(one.text))


def failing_from(server, count, fault):
    works = server.respond
    server.respond = lambda request: (
        fault(request) if any(request is one for one in server.requests[count:]) else works(request)
    )
    return works


def test_a_run_tries_the_model_first_and_asks_nothing_twice(ready, oracle):
    seen = asking.preview(ready, "big", 20)
    assert not oracle.requests and seen.sentences == 20 and seen.question.startswith("#")
    said = ask(ready, oracle.url, count=20)
    used = sum(one.tokens for one in oracle.requests)
    assert "it raised the score from" in said and "to 100" in said and f"Tokens used: {used:,}," in said
    assert 0.5 < seen.tokens / used < 2 and used < seen.limit
    assert max(asked_in(oracle.requests[0].text)) <= 50 < min(asked_in(oracle.requests[-1].text))
    assert "Answers: 30," in ask(ready, oracle.url)
    assert set(times_answered(oracle).values()) == {1}
    assert models_of(ready)[0].model.tokens == sum(one.tokens for one in oracle.requests)
    assert len({one.body["messages"][0]["content"] for one in oracle.requests}) == 2  # the trial's, and the usual
    first = oracle.requests[0]
    assert (first.path, set(first.body)) == ("/v1/chat/completions", {"model", "messages", "max_tokens"})


def test_a_model_that_does_not_help_is_asked_no_further(ready, oracle):
    oracle.respond = lambda one: completion(
        one, "".join(f"{x.split()[0]} ok\n" for x in reply_to(one.text, gold).split("\n"))
    )
    assert "did not pass its trial" in ask(ready, oracle.url)
    assert max(times_answered(oracle)) <= 50 and not opinion_names(ready)
    sent = len(oracle.requests)
    assert "did not pass" in ask(ready, oracle.url) and len(oracle.requests) == sent


def test_the_key_goes_to_its_address_and_nowhere_else(ready, oracle, monkeypatch, caplog):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "somebody-elses")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Own: somebody-elses")
    caplog.set_level("DEBUG")
    with stand_in.serving(knowing(gold)) as other:
        monkeypatch.setenv("OPENAI_BASE_URL", other.url)
        monkeypatch.setenv("http_proxy", other.url)
        ask(ready, oracle.url, count=1)
        assert not any("somebody" in str(one.headers) or "Authorization" in one.headers for one in oracle.requests)
        faults = {
            "refused the key": refusal(401, f"Incorrect key: {KEY}"),
            r"failed.*\[the key\]": refusal(400, f"No use for {KEY}"),
            "not followed": refusal(307, "", Location=f"{other.url}/chat/completions"),
        }
        for message, fault in faults.items():
            oracle.respond = lambda _, fault=fault: fault
            with pytest.raises(G2GError, match=message):
                ask(ready, oracle.url, key=KEY)
            assert oracle.requests[-1].headers["Authorization"] == f"Bearer {KEY}"
        assert not other.requests
    with closing(sqlite3.connect(ready.folder / "project.sqlite")) as database:
        assert KEY not in "".join(database.iterdump()) + caplog.text + repr(Server(oracle.url, "m", KEY))


def test_an_address_is_checked_before_anything_is_sent():
    for url in ("http://example.invalid/v1", "http://localhost.example.invalid/v1"):
        with pytest.raises(G2GError, match="Over http"):
            Server(url, "m", KEY)
    for url in (f"https://me:{KEY}@example.invalid", f"https://example.invalid/?key={KEY}", KEY, "http://[", "ftp://x"):
        with pytest.raises(G2GError) as refused:
            Server(url, "m")
        assert KEY not in str(refused.value)
    assert all(Server(f"http://{host}:1/v1", "m", KEY).is_local for host in ("localhost", "127.0.0.1", "[::1]"))


def test_the_web_server_gives_a_key_to_one_address(ready, monkeypatch):
    one, other = "https://one.invalid/v1", "https://other.invalid/v1"
    monkeypatch.setattr(keys, "_held", {})
    monkeypatch.setenv("G2G_API_KEY", KEY)
    assert (keys.held_for(ready, one), keys.spare_key(ready)) == ("", KEY)
    keys.hold(ready, Server(one, "m", KEY))
    assert (keys.held_for(ready, f"{one}/"), keys.held_for(ready, other), keys.spare_key(ready)) == (KEY, "", "")
    monkeypatch.setattr(keys, "_held", {})
    add_account(ready, "lead", "lead", None)
    assert not keys.spare_key(ready)
    monkeypatch.setenv("G2G_API_URL", other)
    assert (keys.held_for(ready, one), keys.held_for(ready, other)) == ("", KEY)


@pytest.mark.parametrize("limit", [100, 45_000, 90_000])
def test_the_limit_holds_even_if_every_byte_is_a_token(ready, oracle, limit):
    def costly(request):
        status, headers, body = knowing(gold)(request)
        sent = sum(len(one["content"].encode()) for one in request.body["messages"])
        request.tokens = body["usage"]["total_tokens"] = sent + request.body["max_tokens"]
        return status, headers, body

    oracle.respond = costly
    assert "could have passed the limit" in ask(ready, oracle.url, limit=limit)
    assert sum(one.tokens for one in oracle.requests) <= limit and bool(oracle.requests) == (limit > 100)


def test_a_busy_server_is_waited_for(ready, oracle):
    works, began = oracle.respond, time.monotonic()
    oracle.respond = lambda one: (
        refusal(429, "Slow down", **{"Retry-After": 1}) if len(oracle.requests) == 1 else works(one)
    )
    assert "Answers: 50," in ask(ready, oracle.url) and time.monotonic() - began > 1


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda _: refusal(429, "Quota", **SOON), "is busy"),
        (lambda _: refusal(500, "Oops", **SOON), "failed"),
        (lambda _: (200, {}, {"hello": 1}), "chat protocol"),
    ],
)
def test_a_fault_loses_nothing_and_the_next_run_goes_on(ready, oracle, fault, message):
    works = failing_from(oracle, 3, fault)
    with pytest.raises(G2GError, match=f"{message}.*What came is kept"):
        ask(ready, oracle.url)
    assert answered(ready) == len(times_answered(oracle)) > 30
    oracle.respond = works
    ask(ready, oracle.url)
    assert set(times_answered(oracle).values()) == {1} and set(times_answered(oracle)) > set(range(51, 101))


def test_empty_replies_end_a_run(ready, oracle):
    ask(ready, oracle.url, count=1)
    sent, oracle.respond = len(oracle.requests), lambda one: completion(one, "")
    assert "2 not answered" in ask(ready, oracle.url, count=2) and len(oracle.requests) == sent + 2
    with pytest.raises(G2GError, match="3 replies in a row"):
        ask(ready, oracle.url)
    assert len(oracle.requests) == sent + 5


def test_a_timeout_counts_against_the_limit_and_a_closed_port_does_not(ready, oracle, monkeypatch):
    monkeypatch.setattr(client, "SECONDS_TO_REPLY", 0.1)
    monkeypatch.setattr(client, "RETRIES", 1)
    oracle.respond = lambda one: time.sleep(0.5) or completion(one, "")
    with pytest.raises(G2GError, match=r"did not reply in time.*Tokens used: at most [1-9]"):
        ask(ready, oracle.url)
    once = models_of(ready)[0].model.tokens // 2
    assert len(oracle.requests) == 2
    assert "could have passed the limit" in ask(ready, oracle.url, limit=once + 100) and len(oracle.requests) == 3
    with pytest.raises(G2GError, match=r"could not be reached.*Tokens used: 0,"):
        ask(ready, f"http://127.0.0.1:{free_port()}/v1")


def test_what_a_cut_off_reply_lacks_is_asked_again(ready, oracle):
    def cut(request):
        text = reply_to(request.text, gold)
        return completion(request, text[:-8], "length") if len(oracle.requests) == 1 else completion(request, text)

    oracle.respond = cut
    said = ask(ready, oracle.url)
    assert "to 100" in said and "1 cut off" in said and list(times_answered(oracle).values()).count(2) == 1


def test_requests_are_fitted_to_the_server(ready, oracle):
    def small(request):
        if "max_tokens" in request.body:
            return refusal(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
        if sum(len(one["content"]) for one in request.body["messages"]) > 15_000:
            return refusal(400, "This model's maximum context length is 4096 tokens.")
        if request.body["max_completion_tokens"] < 200 * len(asked_in(request.text)):
            return completion(request, "", "length")  # it has used the room for thinking
        return knowing(gold)(request)

    oracle.respond = small
    assert "Answers: 50," in ask(ready, oracle.url)
    oracle.respond = lambda _: refusal(400, "the request exceeds the available context size")
    with pytest.raises(G2GError, match="too long for other"):
        ask(ready, oracle.url, name="other")


def test_cancelling_keeps_the_replies_that_were_under_way(ready, oracle):
    go_on = threading.Event()
    failing_from(oracle, 1, lambda one: go_on.wait(30) and knowing(gold)(one))
    thread = asking.start(ready, Server(oracle.url, "big"), 50, 10**7)
    eventually(lambda: len(oracle.requests) == 2)
    jobs.cancel(ready, asking.ASKING, jobs.latest(ready, asking.ASKING).id)
    time.sleep(1.8)  # until its next heartbeat
    go_on.set()
    thread.join()
    assert len(oracle.requests) == 2 and answered(ready) == len(times_answered(oracle)) > 20


def test_only_a_lead_asks_and_reviewers_ask_why_as_often_as_allowed(ready, oracle):
    reviewer = ready.acting_as(Person("one", "annotator"))
    with pytest.raises(G2GError, match="Only a lead"):
        ask(reviewer, oracle.url)
    ask(ready, oracle.url, count=1)
    sent, oracle.respond = len(oracle.requests), lambda one: completion(one, "<think>Hm.</think>It does the deed.")
    why.allow(ready, "big", 1)
    assert why.explainers(reviewer) == ["big"] and why.explain(reviewer, "big", 70, 1) == "It does the deed."
    with pytest.raises(G2GError, match="not allowed"):
        why.explain(reviewer, "big", 70, 1)
    assert len(oracle.requests) == sent + 1 and not why.explainers(reviewer)
