"""Putting the project's graphs into a file of a git working copy, so that only the lines that changed differ."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import starmap, zip_longest
from operator import eq
from typing import NamedTuple

from g2g_core.exchange.file_view import is_same_word
from g2g_core.exchange.import_plan import ImportPlan
from g2g_core.exchange.versions import Recognised
from g2g_core.graphs.comment_lines import is_heading, without_export_comments
from g2g_core.graphs.graph import Graph, changed_nodes
from g2g_core.graphs.sentence import Sentence
from g2g_core.store.records import Status


class Ours(NamedTuple):
    """A sentence as the project exports it."""

    name: str
    status: Status
    sentence: Sentence


class Rewriter:
    """Gives each file's new sentences. What could not be taken in stays, as does a version that awaits adjudication.

    `inherited` has the headings that a sentence may have had from one that was taken out.
    """

    def __init__(self, ours: Mapping[int, Ours], plan: ImportPlan, inherited: Mapping[int, Sequence[str]]) -> None:
        self.ours, self._inherited = ours, inherited
        self._left_out = {_place(one.sentence) for one in plan.left_out}
        disputed = (plan.corrections[at] for at, (fate, _) in enumerate(plan.outcomes) if fate == "conflict")
        self._staying = self._left_out | {_place(one.offer.returned.as_read) for one in disputed}

    def rewritten(self, ids: Sequence[int], there: Recognised) -> Iterator[Sentence] | None:
        """The file that is to have these sentences. None if it stays as it is."""
        places = zip_longest((at for _, at in self._sentences(ids, there)), range(len(there.read)), fillvalue=-1)
        return None if there.read and all(starmap(eq, places)) else (one for one, _ in self._sentences(ids, there))

    def leaves_out(self, one: Sentence) -> bool:
        return _place(one) in self._left_out

    def _sentences(self, ids: Sequence[int], there: Recognised) -> Iterator[tuple[Sentence, int | None]]:
        """Each with its index in the present file, if it stays as it is there."""
        own, placed, following, last = set(ids), dict[int, int](), defaultdict[int, list[int]](list), 0
        for at in range(len(there.read)):
            if (number := there.ids.get(at, 0)) in own and number not in placed:
                placed[last := number] = at
            elif self.leaves_out(there.read[at]):
                following[last].append(at)
        yield from ((there.read[at], at) for at in following[0])
        for number in ids:
            ours = self.ours[number]
            if number in placed:
                yield self._merged(ours, there, placed[number])
            else:
                yield without_export_comments(ours.sentence), None
            yield from ((there.read[at], at) for at in following.get(number, ()))

    def _merged(self, ours: Ours, there: Recognised, at: int) -> tuple[Sentence, int | None]:
        theirs = there.read[at]
        if ours.sentence == theirs or _place(theirs) in self._staying:
            return theirs, at
        if ours.status == "conflict" and any(one.status == "conflict" and one.sender for one in there[at].same):
            return theirs, at
        inherited = self._inherited.get(there.ids[at], ())
        new = _updated(ours.sentence, theirs, lambda: [*inherited, *"\n".join(there[at].texts).split("\n")])
        return new, at if new == theirs else None


def _place(one: Sentence) -> tuple[str, int]:
    return one.file, one.line


def _key(comment: str) -> str:
    return comment[1:].partition("=")[0].strip()


def _comments(ours: Sentence, theirs: Sentence, known: Collection[str]) -> tuple[str, ...]:
    """People's own comments stay. One that the project has had, among the `known` lines, follows the project."""
    outdated, keys = set(known) - set(ours.comments), Counter(map(_key, ours.comments))
    newer = {_key(line): line for line in ours.comments if line not in theirs.comments}
    is_reworded = ours.text_from_tokens() != theirs.text_from_tokens()
    kept = [
        newer.pop(_key(line), line * (line in ours.comments))
        if line in outdated or (is_reworded and _key(line) == "text")
        else line
        for line in theirs.comments
    ]
    present = set(map(_key, kept))
    lacking = [
        line for line in ours.comments if line not in kept and (_key(line) not in present or keys[_key(line)] > 1)
    ]
    first = [line for line in lacking if is_heading(line)]
    return (*first, *filter(None, kept), *(line for line in lacking if line not in first))


def _updated(ours: Sentence, theirs: Sentence, known_lines: Callable[[], Collection[str]]) -> Sentence:
    """Our sentence, with the file's own order of features and heads. An export's comments would only go out of date."""
    ours, theirs = without_export_comments(ours), without_export_comments(theirs)
    comments = ours.comments if theirs.comments == ours.comments else _comments(ours, theirs, known_lines())
    if ours.node_ids() == theirs.node_ids():
        nodes = range(1, ours.size + 1)
        ours = ours.with_words(
            theirs.word(at) if is_same_word(ours.word(at), theirs.word(at)) else ours.word(at) for at in nodes
        )
        changed = changed_nodes(ours.graph, theirs.graph)
        arcs = [*(arc for arc in theirs.graph if arc.dependent not in changed)]
        ours = replace(ours, graph=Graph((*arcs, *(arc for arc in ours.graph if arc.dependent in changed))))
    return replace(ours, comments=comments)
