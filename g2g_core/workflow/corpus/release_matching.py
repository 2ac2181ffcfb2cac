"""Which of the project's sentences each sentence of a new release is, and which of the others are gone."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence

from g2g_core.graphs.errors import Fault
from g2g_core.store.records import Outline
from g2g_core.workflow.corpus.source_files import Glance


def matched(
    old: Sequence[Outline], new: Sequence[Glance], names: Mapping[str, str], paired: Collection[str]
) -> dict[int, Outline]:
    """By id and words, then by words, then by id where the words have changed; always first within the same file."""
    matches: dict[int, Outline] = {}

    def join(key: Callable[[Outline], Hashable], *, only_unique: bool = False) -> None:
        taken, free = {one.id for one in matches.values()}, defaultdict[Hashable, list[Outline]](list)
        for one in reversed(old):
            if one.id not in taken and (own := key(one)):
                free[own].append(one)
        waiting = {
            at: own
            for at, one in enumerate(new)
            if at not in matches and (own := key(Outline(0, one.id, names[one.file], one.wording, True))) in free
        }
        repeats = Counter(waiting.values() if only_unique else ())
        for at, own in waiting.items():
            if not (found := free[own]):
                continue
            # Each of two files may have its own sentence 1.
            is_elsewhere = found[-1].file in paired and names[new[at].file] in paired
            if not (only_unique and (len(found) > 1 or repeats[own] > 1 or is_elsewhere)):
                matches[at] = found.pop()

    join(lambda one: one.name and (one.file, one.name, one.wording))
    join(lambda one: one.name and (one.name, one.wording))
    join(lambda one: (one.file, one.wording))
    join(lambda one: one.wording)
    join(lambda one: one.in_corpus and one.name and (one.file, one.name))
    join(lambda one: one.in_corpus and one.name, only_unique=True)
    return matches


def left_out_as_broken(
    old: Sequence[Outline], new: Sequence[Glance], matches: Mapping[int, Outline], broken: Sequence[Fault]
) -> set[int]:
    """The sentences that the release seems to lack, but may have: those with a broken one's id, or in its place."""
    if not broken:
        return set()
    present = {one.id for one in matches.values()}
    lacking = {one.id: one for one in old if one.id not in present}
    named, before_gap, last = defaultdict[str, list[int]](list), defaultdict[int | None, list[int]](list), None
    for one in old:
        if one.id in lacking:
            named[one.name].append(one.id)
            before_gap[last].append(one.id)
        else:
            last = one.id
    files = {path: at for at, path in enumerate(dict.fromkeys(one.file for one in new))}
    places: list[tuple[int, int, int | Fault]] = [
        *((files[one.file], one.line, matches[at].id) for at, one in enumerate(new) if at in matches),
        *((files.get(fault.file, len(files)), fault.line, fault) for fault in broken),
    ]
    kept, last = set[int](), None
    for _, _, found in sorted(places, key=lambda place: place[:2]):
        if not isinstance(found, Fault):
            last = found
        elif found.sentence and (same_id := named[found.sentence]):
            kept.update(set(same_id) & set(before_gap[last]) or same_id)
        else:
            kept.update(number for number in before_gap[last] if not (found.sentence and lacking[number].name))
    return kept


def with_kept(order: Sequence[int], kept: Collection[int], corpus: Sequence[Outline]) -> list[int]:
    """Each after the sentence that it followed."""
    after = defaultdict[int | None, list[int]](list)
    staying, last = set(order), None
    for one in corpus:
        if one.id in kept:
            after[last].append(one.id)
        elif one.id in staying:
            last = one.id
    return [*after[None], *(number for first in order for number in (first, *after.get(first, ())))]
