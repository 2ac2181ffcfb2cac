"""What a blind audit hides: every graph of a drawn sentence, until someone has accepted their own for it.

Searches, groups, previews and exports ask `hidden_ids`. In Review such a sentence has only the arcs that were drawn for
the audit. Until it is accepted those are a private revision, so the corpus never holds a half-drawn graph.
"""

from dataclasses import replace

from g2g_core.graphs.graph import Graph
from g2g_core.project.layers import Entry
from g2g_core.project.project import Project
from g2g_core.store import audits, revisions
from g2g_core.store.audits import hidden_ids as hidden_ids
from g2g_core.store.database import Transaction


def drawn_so_far(project: Project, transaction: Transaction, entry: Entry) -> Entry:
    """A hidden sentence as Review shows it. Where two people annotate it, each sees only their own arcs."""
    bare = replace(entry, pair=entry.pair.with_target(Graph()))
    if entry.stored.status == "conflict":
        return entry if project.person.may("adjudicator") else bare
    audit = audits.newest(transaction)
    for revision in reversed(revisions.history(transaction, entry.id)):
        if not audit or revision.created < audit.created:
            break
        is_others = entry.stored.twice and project.person.in_team and revision.author != project.person.name
        if revision.origin == "editor" and not (revision.refused or revision.cause or is_others):
            stored = entry.stored._replace(revision=revision, status=revision.sentence_status)
            return Entry(stored, project.pair_at(stored, revision), None, entry.rules_version)
    return bare
