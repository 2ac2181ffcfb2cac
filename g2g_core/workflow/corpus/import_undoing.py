"""Take an import back, in each sentence that nobody has worked on since."""

from collections.abc import Mapping
from typing import Any

from g2g_core.formats.scratch import chunks
from g2g_core.store import bulk_changes, predictions, revisions, sentences
from g2g_core.store.database import Transaction
from g2g_core.store.exchange import versions
from g2g_core.store.records import Cause
from g2g_core.workflow.corpus.bulk import Outcome
from g2g_core.workflow.corpus.graph_edits import caused, still_standing


def put_back(transaction: Transaction, change_id: int, cause: Cause) -> Outcome:
    rows = bulk_changes.take(transaction, change_id, "sentences")
    count = sum(_put_back(transaction, change_id, {row["id"]: row for row in part}, cause) for part in chunks(rows))
    left = f" Left alone, having changed since the import: {len(rows) - count:,}." * (count < len(rows))
    return Outcome(count, f"Put back {count:,} sentence{'s' * (count != 1)}.{left}")


def _put_back(transaction: Transaction, change_id: int, rows: Mapping[int, Mapping[str, Any]], cause: Cause) -> int:
    new, undone = [], []
    for stored in sentences.by_ids(transaction, rows):
        history, row = revisions.history(transaction, stored.id), rows[stored.id]
        made = next(one for one in history if one.id == row["made"])
        standing = still_standing(one for one in history if not (one.refused or one.private))
        if made.refused:
            is_ruled_on = any(one.id > made.id and one.origin in ("adjudication", "import") for one in history)
            if stored.status == "conflict" and not is_ruled_on:
                undone.append(stored.id)
        elif (
            standing[-1:] == [made]
            and stored.status not in ("conflict", "retired")
            and stored.wording == row["wording"]
        ):
            new.append(caused(standing[-2] if standing[1:] else None, stored, cause))
            undone.append(stored.id)
    revisions.append_all(transaction, new)
    sentences.change(transaction, {key: {name: rows[key][name] for name in ("status", "twice")} for key in undone})
    predictions.show_newest(transaction, undone)
    versions.forget(transaction, change_id, undone)
    return len(undone)
