"""Find the same sentence in two files: by `sent_id`, failing that by its words, never by position alone."""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass

from g2g_core.graphs.errors import Fault
from g2g_core.graphs.sentence import Sentence


@dataclass(frozen=True)
class Join:
    matches: dict[int, int]  # index in the second file → index in the first
    clashes: dict[int, Fault]  # sentences of the second file whose id names other words in the first


def join(first: Sequence[Sentence], second: Sequence[Sentence]) -> Join:
    """Match each sentence at most once. Repeated sentences are matched in their order."""
    first_keys = [(sentence.id, sentence.forms) for sentence in first]
    second_keys = [(sentence.id, sentence.forms) for sentence in second]
    matches: dict[int, int] = {}
    for use_id in (True, False):
        taken = set(matches.values())
        free = defaultdict[tuple[str, tuple[str, ...]], deque[int]](deque)
        for index, (name, forms) in enumerate(first_keys):
            if index not in taken and (name or not use_id):
                free[name if use_id else "", forms].append(index)
        for index, (name, forms) in enumerate(second_keys):
            if index not in matches and (candidates := free.get((name if use_id else "", forms))):
                matches[index] = candidates.popleft()

    forms_by_id = {name: forms for name, forms in first_keys if name}
    clashes = {
        index: Fault(second[index].file, second[index].line, _difference(name, forms, forms_by_id[name]))
        for index, (name, forms) in enumerate(second_keys)
        if index not in matches and forms_by_id.get(name, forms) != forms
    }
    return Join(matches, clashes)


def _difference(name: str, here: tuple[str, ...], there: tuple[str, ...]) -> str:
    for number, (ours, theirs) in enumerate(zip(here, there, strict=False), 1):
        if ours != theirs:
            return f"word {number} of sentence {name} is “{ours}” here but “{theirs}” in the other file"
    return f"sentence {name} has {len(here)} words here but {len(there)} in the other file"
