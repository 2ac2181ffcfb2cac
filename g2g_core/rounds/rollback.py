"""Choose which round's graphs the project shows. No correction changes."""

from typing import NamedTuple

from g2g_core.graphs.errors import G2GError
from g2g_core.project.project import Project
from g2g_core.project.round_record import Request
from g2g_core.rounds.queue_order import stored_priorities
from g2g_core.rounds.schedule import all_rounds, start_round
from g2g_core.store import predictions, properties, rounds
from g2g_core.store.database import Transaction

_HAS_GRAPHS = ("published", "held back", "rolled back")


class Move(NamedTuple):
    """What can be done with a round."""

    title: str
    to: int  # the round that is shown afterwards
    retrains: bool  # its graphs have been pruned, so they must be made again


def whole_rounds(transaction: Transaction) -> list[int]:
    """Those that still have all their graphs."""
    return properties.WHOLE_ROUNDS.get(transaction) or [rounds.newest_published(transaction)]


def move_for(project: Project, round_id: int) -> Move | None:
    """The round in use can be rolled back, and any other that has made graphs can take its place."""
    states = {one.id: one.state for one in all_rounds(project)}
    with project.database.reading() as transaction:
        shown, whole = rounds.newest_published(transaction), whole_rounds(transaction)
    if states.get(round_id) not in _HAS_GRAPHS:
        return None
    title, to = f"{'Roll back to' if round_id < shown else 'Publish'} round {round_id}", round_id
    if round_id == shown:
        original = project.report(shown).copy_of or shown
        earlier = (number for number, state in states.items() if state == "published" and number < original)
        title, to = f"Roll back round {shown}", max(earlier, default=0)
    return Move(title, to, retrains=bool(to) and to not in whole)


def use_round(project: Project, round_id: int) -> int | None:
    """Show this round's graphs: roll back to it, or publish it though it was held back.

    If its graphs have been pruned, it is trained again from the data that it had, and the new round's number is given.
    """
    project.require("lead")
    found = {one.id: one for one in all_rounds(project)}
    if round_id and (round_id not in found or found[round_id].state not in _HAS_GRAPHS):
        raise G2GError(f"This project has no finished round {round_id}.")
    with project.database.reading() as transaction:
        is_whole = not round_id or round_id in whole_rounds(transaction)
    if not is_whole:
        original = project.report(round_id).copy_of or round_id
        return start_round(
            project, Request(like=original, from_scratch=True, force=True, quick=project.report(original).quick)
        )
    order = stored_priorities(project, round_id, project.plan)
    with project.database.writing() as transaction:
        if (last := rounds.last(transaction)).finished is None or last.id > max(found, default=0):
            raise G2GError(f"Round {last.id} is training. Cancel it, or wait for it to finish.")
        properties.WHOLE_ROUNDS.set(transaction, whole_rounds(transaction))
        rounds.make_newest_published(transaction, project.report(round_id).copy_of or round_id)
        rounds.make_newest_published(transaction, round_id)
        unseen = order.keys() - predictions.sentences_of(transaction, round_id)
        predictions.show(transaction, 0, {number: order.pop(number) for number in unseen})
        predictions.show(transaction, round_id, order)
    return None
