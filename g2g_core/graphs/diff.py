"""Two versions of a sentence: aligning their nodes, listing their differences, and merging them three ways."""

import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from difflib import SequenceMatcher
from typing import NamedTuple

from g2g_core.graphs.comment_lines import free_comments, merged_comments
from g2g_core.graphs.graph import ROOT, Arc, Graph
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.sentence import Sentence, Word


class Diff(NamedTuple):
    kept: Graph
    added: Graph
    removed: Graph  # in the newer version's numbering; without the arcs of words that are gone
    lines: list[str]


def arrow(first: str, second: str) -> str:
    """ "first → second". Direction marks keep two right-to-left words from swapping sides on the screen."""
    mark = "\u200e" * any(unicodedata.bidirectional(letter) in ("R", "AL") for letter in first + second)
    return f"{mark}{first}{mark} → {second}{mark}"


def describe_arc(sentence: Sentence, arc: Arc) -> str:
    if arc.sense:
        return f"{sentence.word(arc.dependent).form}: {arc.label}"
    head = "root" if arc.head == ROOT else sentence.word(arc.head).form
    return f"{arrow(head, sentence.word(arc.dependent).form)} {arc.label}"


def diff(old: Pair, new: Pair) -> Diff:
    numbers, lines = _align(old.sentence, new.sentence)
    carried, now = set(old.target.renumbered(numbers).parts), set(new.target.parts)
    lines += _changed_words(old.sentence, new.sentence, numbers)
    lines += _changed_arcs(new.sentence, carried, now)
    lines += [f"source: {line}" for line in _changed_source(old, new, numbers)]
    lines += _changed_comments(old.sentence, new.sentence)
    return Diff(Graph.of(now & carried), Graph.of(now - carried), Graph.of(carried - now), lines)


def aligned(old: Sentence, new: Sentence) -> dict[int, int]:
    """Map the nodes of `old` to those of `new` by their forms. A node with no counterpart is left out."""
    if old.words == new.words and old.empty_nodes == new.empty_nodes:
        return {node: node for node in range(old.size + 1)}
    return _align(old, new)[0]


def _align(old: Sentence, new: Sentence) -> tuple[dict[int, int], list[str]]:
    """Each old node's new number, and the changes to forms."""
    before, after = old.reading_order(), new.reading_order()
    forms = [old.word(node).form for node in before], [new.word(node).form for node in after]
    numbers, lines = {ROOT: ROOT}, []
    for kind, start, end, new_start, new_end in SequenceMatcher(None, *forms, autojunk=False).get_opcodes():
        numbers.update(zip(before[start:end], after[new_start:new_end], strict=False))
        if kind != "equal":
            was, now = (f"[{' | '.join(some)}]" for some in (forms[0][start:end], forms[1][new_start:new_end]))
            lines.append(f"words: {arrow(was, now)}")
    return numbers, lines


def _changed_words(old: Sentence, new: Sentence, numbers: dict[int, int]) -> Iterator[str]:
    for node in old.reading_order():
        if node in numbers and old.word(node).form == new.word(numbers[node]).form:
            yield from _changed_columns(old.word(node), new.word(numbers[node]))
    was = {(numbers.get(first), numbers.get(last), word.form): word for first, last, word in old.multiword_tokens}
    for first, last, word in new.multiword_tokens:
        if same := was.pop((first, last, word.form), None):
            yield from _changed_columns(same, word)
        else:
            yield f"+ multiword token {word.form}: {' '.join(new.forms[first - 1 : last])}"
    yield from (f"− multiword token {word.form}" for word in was.values())


def _changed_columns(old: Word, new: Word) -> Iterator[str]:
    was, now = (dict(zip(Word._fields[1:-1], word[1:-1], strict=True), **dict(word.extra)) for word in (old, new))
    for name in was | now if old != new else ():
        if was.get(name) != now.get(name):
            yield f"{name} of {new.form}: {arrow(was.get(name, '_'), now.get(name, '_'))}"


def _changed_arcs(sentence: Sentence, before: set[Arc], after: set[Arc]) -> list[str]:
    changes = sorted(before ^ after, key=lambda arc: (arc.dependent, arc in after, arc))
    return [f"{'+' if arc in after else '−'} {describe_arc(sentence, arc)}" for arc in changes]


def _changed_source(old: Pair, new: Pair, numbers: dict[int, int]) -> list[str]:
    """Lines for the changed source arcs, among the words that both versions have."""
    kept = set(numbers.values())
    now = {arc for arc in new.source if arc.dependent in kept}
    return _changed_arcs(new.sentence, set(old.source.renumbered(numbers)), now)


def _changed_comments(old: Sentence, new: Sentence) -> list[str]:
    was, now = free_comments(old), free_comments(new)
    return [*(f"− {line}" for line in was if line not in now), *(f"+ {line}" for line in now if line not in was)]


def merged(base: Sentence, own: Sentence, newer: Sentence) -> Sentence:
    """Three-way merge of two versions that were made from `base`. `own` gives the words, and wins each conflict."""
    if own.forms != newer.forms:
        if base == newer:
            return own
        result = replace(
            with_corrections(own, base, newer, overrule=False),
            tree=_with_newer_arcs(own.tree, base.tree, newer.tree, aligned(base, own)),
            graph=_with_newer_arcs(own.graph, base.graph, newer.graph, aligned(base, own)),
        )
    else:
        result = with_corrections(newer, base, own)
        if own.forms == base.forms:
            result = _with_mended_arcs(result, base, own)
        if own.multiword_tokens != base.multiword_tokens:
            result = replace(result, multiword_tokens=own.multiword_tokens)
        if own.empty_nodes != base.empty_nodes:
            graph = own.graph if base.empty_nodes or newer.empty_nodes else newer.graph
            result = replace(result, empty_nodes=own.empty_nodes, graph=graph)
    result = replace(result, comments=merged_comments(base, own, newer))
    return result if own.comment("text") == base.comment("text") else result.with_comment("text", own.comment("text"))


def on_other_words(newer: Sentence, base: Sentence, own: Sentence) -> Sentence:
    """Carry the tags, arcs and comments that `own` corrected in `base` over to `newer`, which has other words."""
    numbers = aligned(base, newer)
    return replace(
        with_corrections(newer, base, own),
        tree=_with_newer_arcs(newer.tree, base.tree, own.tree, numbers),
        graph=_with_newer_arcs(newer.graph, base.graph, own.graph, numbers),
        comments=merged_comments(base, own, newer),
    )


def with_corrections(sentence: Sentence, before: Sentence, after: Sentence, *, overrule: bool = True) -> Sentence:
    """Apply to `sentence` each change of a lemma or a tag between `before` and `after`.

    Without `overrule`, a field that `sentence` has changed itself is left alone.
    """
    in_before, in_after = aligned(sentence, before), aligned(sentence, after)
    words = list(sentence.words)
    for node, word in enumerate(words, 1):
        if node in in_before and node in in_after:
            was, now = before.word(in_before[node]), after.word(in_after[node])
            fields = zip(word[1:], was[1:], now[1:], strict=True)
            chosen = (new if new != old and (overrule or here == old) else here for here, old, new in fields)
            words[node - 1] = Word._make((word.form, *chosen))
    return replace(sentence, words=tuple(words))


def _with_mended_arcs(newer: Sentence, base: Sentence, own: Sentence) -> Sentence:
    """Apply to `newer` the arcs that `own` corrected in `base`. All three have the same words."""
    same = {node: node for node in range(base.size + 1)}
    if own.tree != base.tree:
        newer = replace(newer, tree=_with_newer_arcs(own.tree, base.tree, newer.tree, same))
    if own.graph != base.graph and own.size == base.size == newer.size:
        newer = replace(newer, graph=_with_newer_arcs(own.graph, base.graph, newer.graph, same))
    return newer


def _with_newer_arcs(own: Graph, base: Graph, newer: Graph, numbers: dict[int, int]) -> Graph:
    """Three-way merge of arcs, word by word. It gives `own` if merging would add a cycle or a top."""
    here, was, now = own.incoming(), base.renumbered(numbers).incoming(), newer.renumbered(numbers).incoming()
    for node, arcs in newer.incoming().items():
        if (ours := numbers.get(node)) and set(here[ours]) == set(was[ours]) and len(now[ours]) == len(arcs):
            here[ours] = now[ours]
    result = Graph.of(arc for arcs in here.values() for arc in arcs)
    tops = [len(graph.outgoing()[ROOT]) for graph in (result, own, newer)]
    is_spoilt = tops[0] not in tops[1:] or (result.arcs_on_cycles() and not newer.arcs_on_cycles())
    return own if is_spoilt or result == own else result
