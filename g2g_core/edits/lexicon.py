"""Change a project's lexicon. No graph changes with it, since a lexicon only advises."""

from g2g_core.edits.guideline import BAD_LABEL, may_name_label
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.lexicon import Lexicon, Role, Sense, Use, lemma_key, pos_key, role_label
from g2g_core.graphs.senses import BAD_SENSE, is_writable_sense
from g2g_core.project.project import Project
from g2g_core.store import lexicons, properties
from g2g_core.store.database import Transaction


def add_sense(project: Project, name: str, use: Use, gloss: str = "") -> None:
    """Add a sense for this word. If the lexicon has it for other words, it gains the word."""
    project.require("adjudicator")
    if not is_writable_sense(name):
        raise G2GError(BAD_SENSE)
    with project.database.writing() as transaction:
        lexicon = lexicons.current(transaction)
        sense = lexicon.get(name) or Sense(name)
        _put(project, transaction, lexicon, sense._replace(gloss=sense.gloss or gloss, uses=(*sense.uses, use)))


def add_role(project: Project, key: str, label: str, gloss: str = "") -> None:
    """Add the role of an arc with this label to the sense with that key. One that it has stays as it is."""
    project.require("adjudicator")
    with project.database.writing() as transaction:
        lexicon = lexicons.current(transaction)
        if not (sense := lexicon.get(key)):
            raise G2GError(f"The lexicon has no sense {key}. Add that first.")
        if not sense.role(label):
            role = Role(label if label in lexicon.role_labels else role_label(label), gloss)
            _put(project, transaction, lexicon, sense._replace(roles=(*sense.roles, role)))


def save_sense(project: Project, sense: Sense, shown: Sense | None = None) -> Sense:
    """Add a sense, or put it in place of the one that was `shown` for editing. Gives it as it was saved."""
    project.require("adjudicator")
    sense = _checked(sense)
    with project.database.writing() as transaction:
        lexicon = lexicons.current(transaction)
        if shown and lexicon.get(shown.key) != shown:
            raise G2GError(f"{shown.key} has been changed meanwhile. Nothing was saved.")
        if not shown or shown.key != sense.key:
            if lexicon.get(sense.key):
                raise G2GError(f"The lexicon has {sense.key} already. Nothing was saved.")
            lexicon = _without(lexicon, shown.key) if shown else lexicon
        _put(project, transaction, lexicon, sense)
    return sense


def remove_sense(project: Project, key: str) -> None:
    project.require("adjudicator")
    with project.database.writing() as transaction:
        lexicons.replace(transaction, _without(lexicons.current(transaction), key))


def set_lexicon(project: Project, lexicon: Lexicon) -> None:
    """In place of the present one. An empty one goes back to what the decided sentences have."""
    project.require("lead")
    decided = () if lexicon.source else [entry.pair for entry in project.parallel_set()]
    with project.database.writing() as transaction:
        _store(project, transaction, lexicon.under(properties.GUIDELINE.get(transaction)).with_induced(decided))
    project.follow_guideline()


def _without(lexicon: Lexicon, key: str) -> Lexicon:
    return Lexicon((sense for sense in lexicon if sense.key != key), lexicon.source)


def _put(project: Project, transaction: Transaction, lexicon: Lexicon, sense: Sense) -> None:
    _store(project, transaction, Lexicon([*lexicon, _checked(sense)], lexicon.source))


def _checked(sense: Sense) -> Sense:
    """Tidied, and no longer induced."""

    def clean(text: str) -> str:
        return " ".join(text.replace("\0", "").split())

    uses = dict.fromkeys(Use(lemma_key(clean(lemma)), pos_key(clean(pos))) for lemma, pos in sense.uses if clean(lemma))
    labels = [role.label for role in sense.roles]
    if not uses:
        raise G2GError("A sense needs at least one lemma. Nothing was saved.")
    if sense.name and not is_writable_sense(sense.name):
        raise G2GError(BAD_SENSE)
    if not all(map(may_name_label, labels)):
        raise G2GError(BAD_LABEL)
    if twice := [label for label in labels if labels.count(label) > 1]:
        raise G2GError(f"The role {twice[0]} is listed twice. Nothing was saved.")
    roles = tuple(Role(label, clean(gloss), clean(kind)) for label, gloss, kind in sense.roles)
    return Sense(sense.name, clean(sense.gloss), tuple(uses), roles)


def _store(project: Project, transaction: Transaction, lexicon: Lexicon) -> None:
    """A lexicon with senses makes them part of the target."""
    lexicons.replace(transaction, lexicon)
    if lexicon.has_senses and project.layers.target == "graph" and not properties.has_senses(transaction):
        properties.GUIDELINE.set(transaction, properties.GUIDELINE.get(transaction).changed(senses=True))
