"""Corrected files come back in."""

import unicodedata
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import PurePath

from g2g_core.formats.scratch import overflowing, parted
from g2g_core.graphs.errors import Fault, G2GError, InputError
from g2g_core.graphs.sentence import Sentence
from g2g_core.workflow.corpus.mending.tracing import headings_ever_left
from g2g_core.workflow.exchange.file_view import FileView
from g2g_core.workflow.exchange.planning import ImportPlan, plan_for
from g2g_core.workflow.exchange.recognising import Memory, Returned
from g2g_core.workflow.exchange.taking_in import ROLE, storing
from g2g_core.workflow.project.accounts import account_named
from g2g_core.workflow.project.project import Project

__all__ = ["ROLE", "ImportPlan", "plan_import", "storing"]

_LONGEST_NAME = 100
_OF_TOOLS = ("g2g_", "sent_id", "text", "user_id", "timestamp", "global.columns")


def plan_import(project: Project, read: Sequence[Sentence], name: str, *, accept: bool = False) -> ImportPlan:
    """`name` made the corrections. `accept` says that they checked each corrected sentence whole."""
    project.require(ROLE)
    name = unicodedata.normalize("NFC", name.strip())
    if not name or len(name) > _LONGEST_NAME or not name.isprintable():
        raise G2GError(f"Say who made the corrections: a name is one line of 1 to {_LONGEST_NAME} characters.")
    files = [(file, FileView(project.layers, file)) for _, file in parted(read, lambda sentence: sentence.file)]
    for file, view in files:
        if not any(map(view.target, file)):
            column = "DEPS" if project.layers.target == "graph" else "HEAD and DEPREL"
            cause = f"no sentence has a {project.layers.target}, which CoNLL-U holds in {column}"
            raise InputError([Fault(file[0].file, 0, cause)])
    with project.database.reading() as transaction:
        name = account.name if (account := account_named(transaction, name)) else name
        memory = Memory(project, transaction)
        found = [memory.recognise(file, view) for file, view in files]
        if not any(file.ids for file in found):
            raise InputError([Fault(read[0].file, 0, "none of its sentences is in this project")])
        what = PurePath(read[0].file).name if len(files) == 1 else f"{len(files):,} files"
        offers = overflowing((one for file in found for one in memory.offers(file.returned, name)), among=len(read))
        plan = plan_for(memory, offers, found, f"{what or 'corrections'} from {name}", accept=accept)
        inherited = [line for lines in headings_ever_left(project, transaction).values() for line in lines]
    return replace(plan, notes=_about_comments((one for file in found for one in file.returned), inherited))


def _about_comments(known: Iterable[Returned], inherited: Collection[str]) -> list[str]:
    new = (
        (one.stored.name or f"sentence {one.stored.id}", said)
        for one in known
        for line in one.sentence.comments
        if not (said := line.lstrip("# ")).startswith(_OF_TOOLS)
        and not any(said.rpartition("=")[2].strip() in text for text in one.texts)
        and line not in inherited
    )
    if not (first := next(new, None)):
        return []
    return [f"New comments are not taken in: {1 + sum(1 for _ in new):,}, such as “{first[1]}” on {first[0]}."]
