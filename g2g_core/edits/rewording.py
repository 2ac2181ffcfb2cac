"""Carrying a whole graph over to the words that a source update has given its sentence.

The words that are still there keep their arcs and their checking. A respelt word keeps its arcs, but waits for a check.
A new word, and one that has lost its head, get the first conversion's arcs.
"""

from dataclasses import replace

from g2g_core.edits.bulk import caused
from g2g_core.formats import conllu
from g2g_core.graphs.diff import aligned, merged, on_other_words
from g2g_core.graphs.graph import Graph
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.sentence import Sentence
from g2g_core.graphs.validation import violations
from g2g_core.project.layers import Entry, source_of
from g2g_core.project.project import Project
from g2g_core.project.word_states import WordState, arcs_by_word, graph_of, shown_words, with_words
from g2g_core.store.records import Cause, Revision


def with_new_words(project: Project, entry: Entry) -> Sentence:
    """The source's present words, with what people had corrected in the words that `entry` still shows."""
    stored, own = entry.stored, entry.pair.sentence
    old, new = (
        project.imported_pair(text.conllu).sentence for text in (source_of(stored, stored.revision), stored.text)
    )
    if own.token_hash == new.token_hash:
        return own
    if (own.forms, own.node_ids()) == (old.forms, old.node_ids()):
        return on_other_words(new, old, own)
    if len(old.words) != len(new.words):  # both have cut the words anew, and people's version stays in the history
        return new
    places = aligned(old, own)
    respelt = {
        places.get(at): new.word(at) for at in range(1, len(old.words) + 1) if old.forms[at - 1] != new.forms[at - 1]
    }
    words = (respelt.get(node) or own.word(node) for node in range(1, own.size + 1))
    return merged(old, own.with_words(words).with_text_after(own), new)


def carried_over(project: Project, entry: Entry, converted: Graph, cause: Cause | None = None) -> Revision:
    """The entry's whole revision of the source's old words, on the new ones. `converted` is for those."""
    assert entry.stored.revision
    stored, old, sentence = entry.stored, entry.pair.sentence, with_new_words(project, entry)
    source, numbers = project.imported_pair(stored.conllu).sentence, aligned(old, sentence)
    below = converted.renumbered(aligned(source, sentence))
    words = {word: WordState(arcs) for word, arcs in arcs_by_word(below, sentence.size).items()}
    for was, state in shown_words(entry).items():
        if (word := numbers.get(was)) and all(arc.head in numbers for arc in state.arcs):
            is_same = old.word(was).form == sentence.word(word).form
            words[word] = replace(state.renumbered(numbers), checked=state.checked and is_same)
    revision = replace(
        caused(stored.revision, stored, cause) if cause else entry.stored.revision,
        token_hash=sentence.token_hash,
        source_version=stored.text.source_version,
        conllu=None if sentence == source else conllu.serialize([sentence]),
    )
    pair = Pair(sentence, sentence.layer(project.layers.source), graph_of(words))
    if entry.accepted and violations(pair, project.guideline) and all(one.checked for one in words.values()):
        words = {word: replace(one, checked=False) for word, one in words.items()}
    if entry.accepted and not all(one.checked for one in words.values()):
        revision = replace(revision, status="draft")
    has_own_nodes = (sentence.forms, sentence.node_ids()) != (source.forms, source.node_ids())
    return with_words(revision, words, whole=has_own_nodes)
