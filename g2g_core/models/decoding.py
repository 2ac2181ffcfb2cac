"""From arc scores to graphs.

`choose_arcs` gives a graph of the guideline's shape (connected, acyclic, one root, one head), starting from a maximum
spanning tree if it must be connected. `obey` then searches for the best one that also meets the constraints on labels.
"""

from collections.abc import Callable, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from g2g_core.graphs.graph import maximum_spanning_tree
from g2g_core.graphs.guideline import Rules
from g2g_core.models.features import Ints
from g2g_core.models.member import IMPOSSIBLE, Floats, Mask

_EXACT_STEPS = 40  # of the search for a graph that obeys the constraints; after these it goes on greedily


def choose_arcs(scores: NDArray[np.float32], lengths: NDArray[np.int64], rules: Rules) -> Mask:
    """[sentences, dependent, head] scores → which arcs to keep. Impossible arcs must score far below zero.

    An arc is kept where its score is at least 0. The rules may force others in, or keep some of those out.
    """
    is_word = (np.arange(scores.shape[1]) < lengths[:, None]) & (np.arange(scores.shape[1]) > 0)
    kept = np.zeros(scores.shape, dtype=bool)
    sentence, word = np.nonzero(is_word)
    if rules.connected:
        kept[sentence, word, _spanning_trees(scores, lengths, is_word, rules.single_root)[sentence, word]] = True
    elif rules.single_root:
        kept[np.arange(len(scores)), scores[:, :, 0].argmax(axis=1), 0] = True

    wanted = (scores >= 0) & ~kept
    if rules.single_root:
        wanted[:, :, 0] = False
    if rules.single_head:
        wanted &= ~kept.any(axis=2, keepdims=True)
    if not (rules.acyclic or rules.single_head):
        return kept | wanted
    for row, dependent, head in np.argwhere(wanted)[np.argsort(-scores[wanted], kind="stable")].tolist():
        has_its_head = rules.single_head and kept[row, dependent].any()
        if not has_its_head and not (rules.acyclic and _is_above(kept[row], dependent, head)):
            kept[row, dependent, head] = True
    return kept


def _spanning_trees(
    scores: NDArray[np.float32], lengths: NDArray[np.int64], is_word: Mask, single_root: bool
) -> NDArray[np.intp]:
    """[sentences, nodes] heads. The best heads usually form a tree already; only the rest need the search."""
    heads = np.where(is_word, scores.argmax(axis=2), 0)
    ancestors = heads
    for _ in range(scores.shape[1].bit_length()):
        ancestors = np.take_along_axis(ancestors, ancestors, axis=1)
    broken = ancestors.any(axis=1) | (single_root & (((heads == 0) & is_word).sum(axis=1) > 1))
    for row in np.flatnonzero(broken):
        size = lengths[row]
        tree = maximum_spanning_tree(scores[row, :size, :size], single_root=False)
        if single_root and (tree[1:] == 0).sum() > 1:
            tree = maximum_spanning_tree(scores[row, :size, :size])
        heads[row, :size] = tree
    return heads


def _is_above(kept: Mask, upper: int, lower: int) -> bool:
    """Whether kept arcs lead from `upper` down to `lower`."""
    seen, waiting = {lower}, [lower]
    while waiting and upper not in seen:
        heads = set(kept[waiting.pop()].nonzero()[0].tolist()) - seen
        seen |= heads
        waiting += heads
    return upper in seen


class Candidates(NamedTuple):
    """The arcs that one sentence may have."""

    arcs: Ints  # [candidates, 2] dependent, head
    gains: Floats  # [candidates, labels] what the arc adds with that label; below 0 it is kept only if the rules ask
    nodes: int


class _Attempt(NamedTuple):
    gains: Floats  # with IMPOSSIBLE for what has been ruled out
    choice: Ints
    total: float


Conflict = Sequence[tuple[int, bool]]  # candidates that cannot all stay, each with whether another label would do


def obey(candidates: Candidates, choice: Ints, rules: Rules, conflicts: Callable[[Ints], Sequence[Conflict]]) -> Ints:
    """The best choice with no conflict, by branch and bound. A choice has a label or -1 for each candidate.

    A conflict stays only where every way out of it breaks the rules.
    """
    attempt, waiting = _Attempt(candidates.gains, choice, 0), list[_Attempt]()
    for step in count():
        if not (found := conflicts(attempt.choice)):
            break
        ways = next(filter(None, (_ways_out(candidates, attempt, conflict, rules) for conflict in found)), [])
        waiting = waiting + ways if step < _EXACT_STEPS else ways
        if not waiting:
            break
        attempt = waiting.pop(int(np.argmax([one.total for one in waiting])))
    return attempt.choice


def _ways_out(candidates: Candidates, attempt: _Attempt, conflict: Conflict, rules: Rules) -> list[_Attempt]:
    """Decodes again for each way to resolve a conflict: without one of its arcs, or with another label on it."""
    ways = []
    for candidate, relabel in conflict:
        gains = attempt.gains.copy()
        gains[candidate, attempt.choice[candidate] if relabel else slice(None)] = IMPOSSIBLE
        ways += _decode(candidates._replace(gains=gains), rules)
    return ways


def _decode(candidates: Candidates, rules: Rules) -> list[_Attempt]:
    """One attempt, or none if the rules cannot be met."""
    (dependent, head), best = candidates.arcs.T, candidates.gains.max(axis=1)
    scores = np.full((1, candidates.nodes, candidates.nodes), IMPOSSIBLE, dtype=np.float32)
    scores[0, dependent, head] = best
    kept = choose_arcs(scores, np.array([candidates.nodes]), rules)
    if (scores[kept] <= IMPOSSIBLE).any():
        return []
    choice = np.where(kept[0, dependent, head], candidates.gains.argmax(axis=1), -1)
    return [_Attempt(candidates.gains, choice, float(scores[kept].sum()))]
