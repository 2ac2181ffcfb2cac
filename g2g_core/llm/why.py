"""A reviewer asks a language model why a word has its arcs, as often as the lead has allowed."""

from contextlib import closing

from g2g_core.graphs.errors import G2GError
from g2g_core.llm import keys
from g2g_core.llm.answers import require_known
from g2g_core.llm.client import Budget, Client, Server, most_tokens
from g2g_core.llm.prompts import why_text
from g2g_core.llm.questions import Wording
from g2g_core.project.project import Project
from g2g_core.store import audits, language_models, predictions

_ROOM = 2000  # tokens, most of them for a model that thinks first
_LONGEST = 2000  # characters that are shown


def allow(project: Project, name: str, times: int) -> str:
    project.require("lead")
    with project.database.writing() as transaction:
        require_known(language_models.by_name(transaction), name)
        language_models.change(transaction, name, explanations=max(0, times))
    return f"Reviewers may ask {name} why {times:,} more times." if times > 0 else f"Reviewers may not ask {name} why."


def explainers(project: Project) -> list[str]:
    with project.database.reading() as transaction:
        models = language_models.by_name(transaction)
    return [name for name, model in models.items() if model.counts and model.address and model.explanations]


def explain(project: Project, name: str, sentence_id: int, word: int) -> str:
    """About the round's graph, so that nobody's own version is sent. The reply is plain text, and is not stored."""
    project.require("annotator")
    with project.database.reading() as transaction:
        entry, model = project.entry(transaction, sentence_id), language_models.get(transaction, name)
        prediction = predictions.shown_for(transaction, [sentence_id]).get(sentence_id)
        if sentence_id in audits.in_open_audit(transaction):
            raise G2GError("This sentence belongs to the open audit, so no model is asked about it.")
    pair = project.imported_pair(entry.stored.conllu)
    if not prediction or pair.sentence.forms != entry.pair.sentence.forms or not 0 < word <= len(pair.sentence.words):
        raise G2GError("No round has made a graph for this word, so there is nothing to ask about.")
    opening, text = Wording.of(project, [sentence_id]).opening, why_text(pair.with_target(prediction.graph), word)
    budget = Budget(most_tokens(opening, text, _ROOM))
    _count(project, name, -1, 0)
    try:
        with closing(Client(Server(model.address, name, keys.held_for(project, model.address)), budget)) as client:
            reply = client.complete(opening, text, _ROOM).text
    finally:
        _count(project, name, int(not budget.used), budget.used)  # a question that cost nothing is given back
    return reply.rpartition("</think>")[2].strip()[:_LONGEST] or "The model gave no answer."


def _count(project: Project, name: str, explanations: int, tokens: int) -> None:
    with project.database.writing() as transaction:
        model = language_models.get(transaction, name)
        if explanations < 0 and not (model.counts and model.address and model.explanations):
            raise G2GError(f"Asking {name} why is not allowed now. A lead allows it on the page Language model.")
        if name in language_models.by_name(transaction):
            left, used = model.explanations + explanations, model.tokens + tokens
            language_models.change(transaction, name, explanations=left, tokens=used)
