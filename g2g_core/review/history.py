"""A sentence's history: each version of it, and what changed from the one before."""

from dataclasses import replace
from typing import NamedTuple

from g2g_core.edits.lineage import ancestors
from g2g_core.graphs.diff import Diff, diff
from g2g_core.graphs.graph import Graph
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.sentence import Sentence
from g2g_core.project.blind_audit import hidden_ids
from g2g_core.project.layers import Entry, on_source_words
from g2g_core.project.project import Project
from g2g_core.review.double_annotation import is_private, own_view
from g2g_core.rounds.opinions import all_opinions_on
from g2g_core.store import predictions, revisions, rule_sets
from g2g_core.store.records import Revision


class Version(NamedTuple):
    revision: Revision | None
    pair: Pair
    diff: Diff
    name: str = ""  # of a version that is no revision, such as the model's graph
    former: str = ""  # the name of its sentence, if that is one which was split or joined into this one


def entry_to_inspect(project: Project, sentence_id: int) -> Entry | None:
    """The sentence as this person may see it. None while a blind audit hides its graphs."""
    with project.database.reading() as transaction:
        entry = own_view(project, transaction, project.entry(transaction, sentence_id))
        return None if entry.id in hidden_ids(transaction) else entry


def opinions_in_round(project: Project, entry: Entry, round_id: int | None) -> tuple[Sentence, dict[str, Graph]]:
    """What the parsers of an earlier round said, or with None those of the round that is shown."""
    return all_opinions_on(
        project, replace(entry, stored=entry.stored._replace(round_id=round_id)) if round_id else entry
    )


def versions(project: Project, entry: Entry) -> list[Version]:
    """Newest first, each compared with the one it was made from."""
    with project.database.reading() as transaction:
        made = revisions.history(transaction, entry.id, with_renames=True)
        if entry.id in hidden_ids(transaction):
            return []
        if is_private(project, entry):
            made = [one for one in made if not one.private or one.author == project.person.name]
        shown = {one.round_id for one in made} | {entry.stored.round_id}
        predicted = {number: predictions.of_sentence(transaction, number, entry.id) for number in shown}
        rules = rule_sets.in_force(transaction, before=made[0].created if made else None)

    def at(revision: Revision | None, round_id: int | None, *, ruled: bool = True) -> Pair:
        if revision and revision.target is not None:
            return project.pair_at(entry.stored, revision)
        prediction = predicted[round_id]
        pair = project.imported_pair(entry.stored.conllu).with_target(prediction.graph if prediction else Graph())
        return pair.with_target(rules.apply(pair).graph) if ruled else pair

    first = at(None, made[0].round_id if made else entry.stored.round_id, ruled=False)
    is_copy = entry.stored.start and not (made[0].round_id if made else entry.stored.round_id)
    name = "The copy of the source" if is_copy else "The model's graph"
    found = [Version(None, first, diff(first, first), name)] if first.target else []
    if first.target and (by_rules := rules.apply(first)).steps:
        names, second = ", ".join(step.rule for step in by_rules.steps), first.with_target(by_rules.graph)
        found.append(Version(None, second, diff(first, second), f"After the rules: {names}"))
    by_id = {revision.id: revision for revision in made}
    for revision in made:
        after, before = at(revision, revision.round_id), at(by_id.get(revision.parent_id or 0), revision.round_id)
        is_given = revision.origin == "parallel set" and not revision.cause
        found.append(Version(revision, after, diff(after if is_given else before, after)))
    if (current := entry.stored.revision) and entry.pair.sentence.token_hash != entry.stored.token_hash:
        offered, _ = on_source_words(project.layers, entry.stored, current, entry.pair, entry.stored.predicted)
        found.insert(0, Version(None, offered, diff(entry.pair, offered), "With the words that the source has now"))
    return found[::-1]


def whole_history(project: Project, entry: Entry) -> list[Version]:
    """Its own versions, and then those of the sentences that it was made from."""
    with project.database.reading() as transaction:
        formers = [project.entry(transaction, number) for number in ancestors(transaction, entry.id)]
    earlier = (version._replace(former=former.name) for former in formers for version in versions(project, former))
    return [*versions(project, entry), *earlier]


def starting_graph(project: Project, entry: Entry) -> Graph | None:
    """The graph that a person corrected, from the model and the rules, if its words are still the same."""
    revision = entry.stored.revision
    if not revision or revision.token_hash != entry.stored.token_hash:
        return None
    with project.database.reading() as transaction:
        prediction = predictions.of_sentence(transaction, revision.round_id, entry.id)
        rules = rule_sets.in_force(transaction, before=revision.created)
    return rules.apply(entry.pair.with_target(prediction.graph)).graph if prediction else None
