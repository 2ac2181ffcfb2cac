"""Asking a server, as a job: first the trial, and then the open sentences, a few requests at a time.

Each reply is stored as it comes, so a run that stops loses nothing, and the next one asks only what is still open.
"""

import time
from collections import Counter, deque
from collections.abc import Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from threading import Lock, Thread

from pydantic import BaseModel, PositiveInt

from g2g_core.graphs.errors import G2GError
from g2g_core.llm import answers, trial
from g2g_core.llm.answers import Tally
from g2g_core.llm.chat import NOTHING_TO_ASK, needs_trial
from g2g_core.llm.client import Budget, Client, LimitError, Reply, Server, TooLongError, most_tokens
from g2g_core.llm.prompts import asking_all
from g2g_core.llm.questions import Worded, Wording, estimated_tokens, open_ids, questions_on, round_to_ask_about
from g2g_core.llm.replies import answer_lines
from g2g_core.project import jobs
from g2g_core.project.corpus import ProjectState
from g2g_core.project.jobs import Monitor
from g2g_core.project.project import Project
from g2g_core.store import audits, language_models, opinions

_AT_A_TIME = 3  # requests
_FIRST_QUESTIONS, _MOST_QUESTIONS = 5, 30  # in one request; they are few until the server has shown that it can answer
_ANSWER_TOKENS = 20  # as expected for one question
_ROOM, _MOST_ROOM = 80, 2560  # tokens that a reply may have for each question; more for a model that thinks first
_LONGEST_REPLY = 32_000  # tokens; many models refuse to allow more
_MOST_USELESS = 3  # replies in a row
_SAMPLED = 100  # questions, for an estimate of the size of all


class AskRequest(BaseModel, frozen=True):
    """It is stored with the job, so it has no key."""

    url: str
    model: str
    sentences: PositiveInt
    limit: PositiveInt  # tokens, sent and received


ASKING = jobs.Kind("ask", "The run", AskRequest)


@dataclass(frozen=True)
class Preview:
    """What a run would send."""

    sentences: int
    trial: int  # sentences more, at most
    tokens: int  # estimated
    limit: int  # one that should let the run finish
    opening: str
    question: str

    def lines(self, server: Server) -> list[str]:
        first = f", after a trial on up to {self.trial:,} decided ones" * bool(self.trial)
        return [
            f"The text goes to {server.model} at {server.place}.",
            f"It is asked about {self.sentences:,} sentences{first}. The guideline and decided sentences go with them.",
            f"That is about {self.tokens:,} tokens, the units in which servers count text and charge for it.",
        ]


def preview(project: Project, name: str, count: int) -> Preview:
    """Sends nothing, and changes nothing."""
    project.require("lead")
    round_to_ask_about(project)
    with project.database.reading() as transaction:
        ids, passed = open_ids(transaction, name), trial.has_passed(transaction, name)
    if not (
        found := list(islice(questions_on(project, ids), count)) or (not passed and trial.trial_questions(project))
    ):
        raise G2GError(NOTHING_TO_ASK)
    wording = Wording.of(project)
    texts = [one.text for one in wording.worded(found[:: -(-len(found) // _SAMPLED)])]
    tried = 0 if passed else min(trial.SIZE, len(project.parallel_set()) // 2)
    count = min(len(found), len(ids))
    opening, asked = wording.opening, count + tried
    each = estimated_tokens("".join(texts)) / len(texts) + _ANSWER_TOKENS
    tokens = asked * each + (asked // _MOST_QUESTIONS + 2 + bool(tried)) * estimated_tokens(opening)
    largest = most_tokens(opening, asking_all(sorted(texts, key=len)[-_MOST_QUESTIONS:]), _ROOM * _MOST_QUESTIONS)
    return Preview(count, tried, _rounded(tokens), _rounded(1.5 * tokens + largest), opening, texts[0])


def state_of(project: Project) -> object:
    """It changes whenever a preview may."""
    with project.database.reading() as transaction:
        known = opinions.sizes(transaction), language_models.by_name(transaction), audits.in_open_audit(transaction)
        scheme = hash(project.guideline), hash(tuple(project.lexicon))
        return repr((project.folder, ProjectState.of(transaction), scheme, known))


def _rounded(number: float) -> int:
    return int(float(f"{number:.2g}"))


def start(project: Project, server: Server, count: int, limit: int) -> Thread:
    """In this process, since the key is in its memory alone."""
    request = request_for(project, server, count, limit)
    if needs_trial(project, request.model):
        trial.start_drafts(project)
    return jobs.start_in_thread(project, ASKING, request, partial(ask, server))


def request_for(project: Project, server: Server, count: int, limit: int) -> AskRequest:
    round_to_ask_about(project)
    return AskRequest(url=server.url, model=answers.checked_name(project, server.model), sentences=count, limit=limit)


def ask(server: Server, project: Project, request: AskRequest, monitor: Monitor) -> list[str]:
    """The job's work. Gives lines for the user."""
    name, budget = request.model, Budget(request.limit)
    with project.database.reading() as transaction:
        passed = trial.has_passed(transaction, name)
    if not passed:
        _wait_for_drafts(project, monitor)
    with closing(Client(server, budget)) as client:
        run, said, stop = _Run(project, request, client, budget, monitor), list[str](), list[str]()
        try:
            if not passed:
                passed = run.try_out(said)
            if passed:
                run.ask_the_open()
        except LimitError as error:
            stop.append(f"{error} So the run stopped there; another goes on where it ended.")
        except G2GError as error:
            cause = str(error).removesuffix(" Nothing was changed.")
            raise G2GError(
                " ".join([cause, *said, *run.account, "What came is kept, and is not asked again."])
            ) from None
    with project.database.writing() as transaction:
        monitor.finish(transaction, " ".join([*stop, *run.account]))
    return [*said, *stop, *run.account, *["Train a round to use its answers."] * bool(run.tally.answered)]


def _wait_for_drafts(project: Project, monitor: Monitor) -> None:
    while (job := jobs.latest(project, trial.DRAFTS)) and not job.finished:
        monitor("Preparing the trial", job.progress)
        time.sleep(0.5)
    if not trial.has_drafts(project):
        raise G2GError(f"The trial could not be prepared, and nothing was sent. {job.outcome if job else ''}".strip())


class _Run:
    """Sends questions in groups, and fits the groups to what the server can take."""

    def __init__(self, project: Project, request: AskRequest, client: Client, budget: Budget, monitor: Monitor) -> None:
        self._project, self._request, self._client, self._budget = project, request, client, budget
        self._monitor, self._name = monitor, request.model
        self._size, self._most, self._room, self._useless = _FIRST_QUESTIONS, _MOST_QUESTIONS, _ROOM, 0
        self._examples: int | None = None  # in the opening, once the usual number has proved too many
        self._lock, self._recorded = Lock(), 0
        self.tally = Tally()

    @property
    def account(self) -> list[str]:
        used = f"{'' if self._budget.is_exact else 'at most '}{self._budget.used:,}"
        return [*self.tally.lines, f"Tokens used: {used}, of a limit of {self._budget.limit:,}."]

    def try_out(self, said: list[str]) -> bool:
        found = trial.trial_questions(self._project)
        wording = Wording.of(self._project, without=[one.sentence_id for one, _ in found])
        with self._project.database.reading() as transaction:
            earlier = opinions.answers(transaction, self._name, [one.sentence_id for one, _ in found])
        done = {number for number, answer in earlier.items() if answer.trial_draft is not None}
        left = [both for both in found if both[0].sentence_id not in done]
        self._send_all("The trial", wording, wording.worded(left), len(left))
        with self._project.database.writing() as transaction:
            verdict = trial.judge(self._project, transaction, self._name)
            said.append(language_models.get(transaction, self._name).verdict(self._name))
        self._monitor.note(said[-1])
        return verdict.passed

    def ask_the_open(self) -> None:
        with self._project.database.reading() as transaction:
            ids = open_ids(transaction, self._name)
        wording, count = Wording.of(self._project), self._request.sentences
        self._useless = 0
        self._send_all(
            "Asking", wording, wording.worded(islice(questions_on(self._project, ids), count)), min(count, len(ids))
        )
        if self._useless >= _MOST_USELESS:
            raise G2GError(f"{_MOST_USELESS} replies in a row had no answer that could be used.")

    def _send_all(self, step: str, wording: Wording, worded: Iterable[Worded], total: int) -> None:
        """A question whose answer did not come, or did not fit in the reply, is put once more."""
        fresh, again, repeated, done = iter(worded), deque[Worded](), set[str](), 0
        flying: dict[Future[tuple[Reply, set[int]]], list[Worded]] = {}
        with ThreadPoolExecutor(_AT_A_TIME) as pool:  # leaving it waits for the requests under way, which are paid for
            try:
                while True:
                    self._monitor(step, done / max(total, 1))
                    at_a_time = _AT_A_TIME if self.tally.trial + self.tally.answered and not self._useless else 1
                    while len(flying) < at_a_time and self._useless < _MOST_USELESS:
                        waiting = chain((again.popleft() for _ in range(len(again))), fresh)
                        if not (group := list(islice(waiting, self._size))):
                            break
                        flying[pool.submit(self._send, self._opening(wording), group)] = group
                    if not flying:
                        return
                    for future in wait(flying, timeout=0.5, return_when=FIRST_COMPLETED).done:
                        group = flying.pop(future)
                        left = self._left_of(group, future, wording, repeated)
                        again.extend(left)
                        done += len(group) - len(left)
            except BaseException:
                self._budget.close()
                raise

    def _opening(self, wording: Wording) -> str:
        if self._examples is None:
            return wording.opening
        return replace(wording, style=replace(wording.style, examples=self._examples)).opening

    def _send(self, opening: str, group: list[Worded]) -> tuple[Reply, set[int]]:
        """On a thread of its own. Also gives the sentences that the reply dealt with, well or badly."""
        try:
            room = min(_LONGEST_REPLY, self._room * len(group))
            reply = self._client.complete(opening, asking_all([one.text for one in group]), room)
            lines = list(answer_lines(reply.text, is_whole=not reply.is_cut_off))
            with self._project.database.writing() as transaction:
                taken = answers.take(self._project, transaction, lines, [one.question for one in group])
                answers.store(transaction, self._name, taken)
        finally:
            self._record_use()
        with self._lock:
            self.tally.add(taken)
            self._useless = 0 if taken.answers else self._useless + 1
        whole = {line.code for line in lines if not line.is_cut_off}
        return reply, {one.question.sentence_id for one in group if one.question.code in whole}

    def _record_use(self) -> None:
        with self._lock:
            if more := self._budget.used - self._recorded:
                with self._project.database.writing() as transaction:
                    tokens = language_models.get(transaction, self._name).tokens + more
                    language_models.change(transaction, self._name, tokens=tokens, address=self._request.url)
                self._recorded += more

    def _left_of(
        self, group: list[Worded], future: "Future[tuple[Reply, set[int]]]", wording: Wording, repeated: set[str]
    ) -> list[Worded]:
        """The group's questions that are to be put again. It also sets the size of the next requests."""
        try:
            reply, dealt_with = future.result()
        except TooLongError:
            examples = wording.style.examples if self._examples is None else self._examples
            if len(group) == 1 and not examples:
                if not self.tally.trial + self.tally.answered:
                    raise
                self.tally.dropped["too long to ask"] += 1
                return []
            if len(group) <= _FIRST_QUESTIONS:
                self._examples = examples // 2
            self._size = self._most = max(1, min(self._most, len(group) // 2))
            return group
        if reply.is_cut_off and (dealt_with or not reply.text.strip() or "<think>" in reply.text):
            self._room = min(_MOST_ROOM, self._room * (2 if dealt_with else 8))
        elif not self._useless:
            self._size = self._most
        lacking = [one for one in group if one.question.sentence_id not in dealt_with]
        left = [one for one in lacking if one.question.code not in repeated]
        with self._lock:
            self.tally.dropped += Counter({"not answered": len(lacking) - len(left)})
        repeated.update(one.question.code for one in left)
        return left
