"""The log of renamed, merged and deleted labels.

A rename rewrites nothing that is stored. Each graph, rule and record keeps the labels of its time, and is read through
the renames since. So a rename is one small write, undoing even a merge is exact, and an old export can still be read.
"""

import time
from bisect import bisect_right
from collections.abc import Iterable

from sqlalchemy import select

from g2g_core.graphs.graph import Arc, Graph
from g2g_core.graphs.renames import Renaming, Renamings
from g2g_core.store.database import Transaction
from g2g_core.store.properties import RENAMES, Rename, note_new_source
from g2g_core.store.records import DatedArc
from g2g_core.store.tables import jobs, rounds

_NONE = Renamings()


class RenameLog:
    def __init__(self, transaction: Transaction) -> None:
        self._renames = RENAMES.get(transaction)
        self._moments = sorted(moment for one in self._renames for moment in (one.created, one.undone) if moment)
        self._known: dict[int, Renamings] = {len(self._moments): _NONE}

    @property
    def last_moment(self) -> float:
        """The time of the last rename. Stamped with it, a graph has today's labels whatever the clock says."""
        return self._moments[-1] if self._moments else 0.0

    def since(self, moment: float) -> Renamings:
        """From the labels as they were then to what they are now."""
        if (place := bisect_right(self._moments, moment)) not in self._known:
            steps = [(one.created, one.renaming) for one in self._renames if not one.undone and one.created > moment]
            for one in self._renames:
                if one.undone and one.created <= moment < one.undone and (backwards := one.renaming.backwards):
                    steps.append((one.undone, backwards))
            self._known[place] = Renamings(step for _, step in sorted(steps, key=lambda both: both[0]))
        return self._known[place]

    def today(self, arcs: Iterable[DatedArc]) -> Graph:
        """These arcs with the labels that they have now. Those of a deleted label are dropped."""
        renamed = (Arc(head, word, self.since(moment)(label)) for head, word, label, moment in arcs)
        return Graph(tuple(dict.fromkeys(arc for arc in renamed if arc.label)))

    def has_touched(self, arc: DatedArc) -> bool:
        return any(step(arc.label) != arc.label for step in self.since(arc.moment).steps)

    def merged_into_at(self, moment: float) -> set[str]:
        """The labels that stood for two at that moment, by a merge that has been undone since."""
        undone = (one.renaming for one in self._renames if one.undone and one.created <= moment < one.undone)
        return {renaming.new for renaming in undone if renaming.merges}

    def successor(self, label: str) -> str:
        """What a label that is gone is called now, if it is called anything."""
        names = (self.since(moment)(label) for moment in (*self._moments[::-1], 0.0))
        return next((name for name in names if name != label), label) or label


def _now(transaction: Transaction) -> float:
    return max(time.time(), RenameLog(transaction).last_moment + 1e-6)


def note(transaction: Transaction, change_id: int, renaming: Renaming) -> None:
    rename = Rename(change_id=change_id, renaming=renaming, created=_now(transaction))
    RENAMES.set(transaction, [*RENAMES.get(transaction), rename])
    note_new_source(transaction)


def note_undone(transaction: Transaction, change_id: int) -> Renaming:
    ended = {"undone": _now(transaction)}
    renames = [one.model_copy(update=ended) if one.change_id == change_id else one for one in RENAMES.get(transaction)]
    RENAMES.set(transaction, renames)
    note_new_source(transaction)
    return next(one.renaming for one in renames if one.change_id == change_id)


def renamed_since(transaction: Transaction, moment: float) -> Renamings:
    return RenameLog(transaction).since(moment)


def renamed_since_round(transaction: Transaction, round_id: int | None) -> Renamings:
    """Since the round's start, which will do because no label is renamed while a round runs."""
    if not (log := RenameLog(transaction)).last_moment:
        return _NONE
    started = select(jobs.c.started).join(rounds, rounds.c.job_id == jobs.c.id).where(rounds.c.id == round_id)
    return log.since(transaction.scalar(started) or 0.0)
