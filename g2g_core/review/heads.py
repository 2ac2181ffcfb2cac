"""Reviewing by head: what the lexicon says of a sentence's words, and the queue of all uses of one lemma."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from g2g_core.formats.disk_list import chunks
from g2g_core.graphs.lexicon import Lexicon, lemma_key
from g2g_core.graphs.pair import Pair
from g2g_core.project.layers import Entry
from g2g_core.project.project import Project
from g2g_core.review.queues import Queue
from g2g_core.store import audits, sentences


@dataclass(frozen=True)
class ListedSense:
    key: str
    name: str  # empty in a scheme with no senses
    gloss: str
    roles: Mapping[str, str]  # each label's gloss


def listed_senses(lexicon: Lexicon, pair: Pair) -> dict[int, Sequence[ListedSense]]:
    """For each word that the lexicon has, or whose sense it has under another lemma."""
    found: dict[int, Sequence[ListedSense]] = {}
    for node in range(1, len(pair.sentence.words) + 1) if lexicon else ():
        own = lexicon.get(pair.target.sense_of(node))
        if senses := dict.fromkeys([*lexicon.senses_of(pair.sentence, node), *([own] if own else [])]):
            found[node] = [
                ListedSense(one.key, one.name, one.gloss, {role.label: role.gloss for role in one.roles})
                for one in senses
            ]
    return found


def lemma_queue(project: Project, lemma: str) -> Queue:
    """The uses whose card nobody has confirmed, those with one sense together."""
    key, found = lemma_key(lemma), list[tuple[str, int, list[int]]]()
    with project.database.reading() as transaction:
        wanted = set(sentences.open_by_priority(transaction)) - audits.in_open_audit(transaction).keys()
        texts = sentences.imported_texts(transaction)
        ids = [number for number, text, _ in texts if number in wanted and key.partition(" ")[0] in text.lower()]
        for part in chunks(ids):
            for entry in project.entries(sentences.by_ids(transaction, part)):
                if not entry.stored.twice and (uses := _open_uses(entry, key)):
                    found.append((entry.pair.target.sense_of(uses[0]), entry.id, uses))
    marked = {number: uses for _, number, uses in sorted(found, key=lambda one: (not one[0], one[0]))}
    return Queue(f"Uses of {lemma}", list(marked), marked, by_head=True)


def _open_uses(entry: Entry, key: str) -> list[int]:
    words = enumerate(entry.pair.sentence.words, 1)
    return [node for node, word in words if lemma_key(word.base_form) == key and node not in entry.confirmed_heads]
