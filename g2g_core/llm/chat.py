"""Asking with no key: the questions go out as text files for a chat, and the replies come back as text."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import BinaryIO

from g2g_core.formats.blocks import text_lines
from g2g_core.graphs.errors import G2GError
from g2g_core.llm import answers, trial
from g2g_core.llm.answers import Tally
from g2g_core.llm.prompts import asking_all
from g2g_core.llm.questions import Worded, Wording, open_ids, questions_on, round_to_ask_about
from g2g_core.llm.replies import Line, answer_lines
from g2g_core.project.project import Project
from g2g_core.store import language_models, opinions, questions

USUAL_SENTENCES = 1500  # enough for the parsers to learn most of what they can from a model
HOW = "Give each file to a new chat with the same model, the trial's first, and save the replies as text."
NOTHING_TO_ASK = "There is nothing to ask: every sentence is decided, answered, or beyond doubt."
_LONGEST_REPLY = 20_000_000  # characters
_FILE_BYTES = 75_000  # of questions; with the opening, a file has about 50,000 tokens
_FILE_QUESTIONS = 150  # whose answers still fit in one reply


def needs_trial(project: Project, name: str | None) -> bool:
    """With no name, the files are taken to be for a model that has passed, if there is one."""
    with project.database.reading() as transaction:
        names = [name] if name else language_models.by_name(transaction)
        return not any(trial.has_passed(transaction, one) for one in names)


def has_questions(project: Project, name: str | None) -> bool:
    with project.database.reading() as transaction:
        ids = open_ids(transaction, name)
    return bool(name and needs_trial(project, name)) or any(questions_on(project, ids))


def question_files(project: Project, count: int = USUAL_SENTENCES, name: str | None = None) -> dict[str, str]:
    """Each file's name and text. The questions are recorded, so that their replies can be read at any later time."""
    project.require("lead")
    round_to_ask_about(project)
    tried = trial.trial_questions(project) if (is_tried := needs_trial(project, name)) else []
    if is_tried and not tried:
        raise G2GError("The trial's questions are not prepared for this round yet.")
    # Someone may paste all the files into one chat, so no file shows the answers to the trial.
    wording = Wording.of(project, without=[one.sentence_id for one, _ in tried])
    with project.database.reading() as transaction:
        ids = open_ids(transaction, name)
    if not (usual := list(wording.worded(islice(questions_on(project, ids), count)))) and not (name and tried):
        raise G2GError(NOTHING_TO_ASK)
    with project.database.writing() as transaction:
        questions.add(transaction, [*(one for one, _ in tried), *(one.question for one in usual)])
    return files_of(wording.opening, "trial", wording.worded(tried)) | files_of(wording.opening, "questions", usual)


def files_of(opening: str, stem: str, worded: Iterable[Worded]) -> dict[str, str]:
    parts = _parts(one.text for one in worded)
    return {f"{stem}-{at:03}.txt": f"{opening}\n\n{asking_all(texts)}\n" for at, texts in enumerate(parts, 1)}


def _parts(texts: Iterable[str]) -> Iterator[list[str]]:
    part, size = list[str](), 0
    for text in texts:
        if part and (size + len(text.encode()) > _FILE_BYTES or len(part) == _FILE_QUESTIONS):
            yield part
            part, size = [], 0
        part.append(text)
        size += len(text.encode())
    if part:
        yield part


def reply_in(file: BinaryIO, name: str) -> str:
    lines, size = [], 0
    for line in text_lines(file, name):
        if (size := size + len(line) + 1) > _LONGEST_REPLY:
            raise G2GError(f"{name} is too long to be a chat's reply. Nothing was changed.")
        lines.append(line)
    return "\n".join(lines)


def take_replies(project: Project, name: str, replies: Sequence[str], *, only_look: bool = False) -> list[str]:
    """Stores their answers under the model's name, and judges its trial. Gives lines for the user."""
    project.require("lead")
    name, tally = answers.checked_name(project, name), Tally()
    lines: list[Line] = [line for reply in replies for line in answer_lines(reply)]
    with project.database.reading() if only_look else project.database.writing() as transaction:
        asked = questions.by_codes(transaction, {line.code for line in lines})
        tally.add(taken := answers.take(project, transaction, lines, asked))
        if not taken.answers:
            said = " ".join(tally.lines[1:]) or "No line begins with a question's code, such as #12-abc."
            raise G2GError(f"These replies have no answer that can be used. {said} Nothing was changed.")
        if only_look:
            return tally.lines
        # A second try at a trial question would let a model, or whoever pastes, pick the better of two.
        for number, earlier in opinions.answers(transaction, name, taken.answers).items():
            if earlier.trial_draft is not None:
                del taken.answers[number]
        answers.store(transaction, name, taken)
        if tally.trial:
            trial.judge(project, transaction, name)
        model = language_models.get(transaction, name)
    return [*tally.lines, model.verdict(name), *["Train a round to use its answers."] * model.counts]
