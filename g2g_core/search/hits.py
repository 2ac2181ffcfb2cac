"""Filter the corpus, and search it by structure.

Before a search parses anything, the database rules out the sentences that lack a word or a label that it names.
"""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, get_args

from g2g_core.formats.disk_list import DiskList
from g2g_core.graphs.senses import FRAME, SENSE
from g2g_core.patterns.clauses import COLUMNS, DEGREES, Clauses
from g2g_core.patterns.matcher import MOST_SECONDS, Match, Matcher
from g2g_core.patterns.pattern import parse_pattern, quoted
from g2g_core.patterns.rules import Rule
from g2g_core.project.corpus import Entries
from g2g_core.project.layers import Entry
from g2g_core.store import rule_sets, sentences
from g2g_core.store.database import Transaction
from g2g_core.store.records import Status
from g2g_core.store.renames import RenameLog
from g2g_core.store.sentences import Clue

STATUSES: tuple[Status, ...] = tuple(status for status in get_args(Status) if status != "retired")
_READ_IN_A_SECOND = 1000  # sentences, on a slow machine
_MOST_CLUES, _MOST_CHOICES, _LONGEST = 6, 20, 200  # beyond these, the database would be slower than the search
_TEXT_COMMENT = re.compile(r"^# text = \S", re.MULTILINE)


@dataclass(frozen=True, kw_only=True)
class Filters:
    statuses: Collection[str] = ()
    labels: Collection[str] = ()
    annotators: Collection[str] = ()
    text: str = ""
    flagged: bool = False

    def keep(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        labels, text = set(self.labels), folded(self.text.strip())
        return (
            entry
            for entry in entries
            if (not self.statuses or entry.stored.status in self.statuses)
            and (not self.flagged or entry.stored.flagged)
            and (not self.annotators or entry.author in self.annotators)
            and (not labels or any(arc.label in labels for arc in entry.pair.target.arcs))
            and (not text or text in folded(_searched_text(entry)))
        )


def _searched_text(entry: Entry) -> str:
    """With the words of multiword tokens, so that “de le” finds “du”."""
    sentence = entry.pair.sentence
    return f"{entry.name} {sentence.text}\n{' '.join(sentence.forms) if sentence.multiword_tokens else ''}"


def folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()


class Hit(NamedTuple):
    entry: Entry
    matches: Sequence[Match] = ()

    @property
    def nodes(self) -> list[int]:
        return sorted({node for match in self.matches for node in match.values()} - {0})


def seconds_to_search(sentences: int) -> float:
    """The matcher's time limit, plus the time that reading so many sentences may take."""
    return MOST_SECONDS + sentences / _READ_IN_A_SECOND


def search(entries: Iterable[Entry], pattern: str, among: int = 0) -> Sequence[Hit]:
    """`among` is the number of entries that must still be read from the database."""
    if not pattern.strip():
        return DiskList(map(Hit, entries), among=among)
    matcher = Matcher(parse_pattern(pattern), seconds_to_search(among))
    return DiskList((Hit(one, found) for one in entries if (found := matcher.matches(one.pair))), among=among)


def pattern_from_form(
    head: dict[str, str], dependent: dict[str, str], *, target: Sequence[str], source: Sequence[str], order: str = ""
) -> str:
    """The pattern for a search form; empty for an empty form. `order` is "<<" if the head comes first, or ">>"."""
    clauses = [
        f"{name} [{', '.join(f'{key}={quoted(value.strip())}' for key, value in features.items() if value.strip())}]"
        for name, features in (("Head", head), ("Word", dependent))
        if any(value.strip() for value in features.values())
    ]
    if target:
        clauses.append(f"Head -[{'|'.join(map(quoted, target))}]-> Word")
    if source:
        clauses.append(f"Head -[source:{'|'.join(map(quoted, source))}]-> Word")
    if not target and not source and (clauses or order):
        clauses.append("Head -> Word")
    if order:
        clauses.append(f"Head {order} Word")
    return f"pattern {{ {'; '.join(clauses)} }}" if clauses else ""


def narrowed(transaction: Transaction, filters: Filters, pattern: str) -> list[int]:
    """The ids of all sentences that pass the filters and match, and of some others, in corpus order."""
    parsed = parse_pattern(pattern) if pattern.strip() else None
    blocks = [parsed.wanted, *parsed.required] if parsed else []
    labels = [filters.labels, *(clue for block in blocks for clue in _labels(block, in_source=False))]
    shows_stored_labels = not rule_sets.in_force(transaction).rules and not RenameLog(transaction).last_moment
    ids = sentences.candidates(
        transaction,
        in_text=_usable(clue for block in blocks for clue in (*_words(block), *_labels(block, in_source=True))),
        labels=_usable(labels) if shows_stored_labels else [],
        statuses=filters.statuses,
        authors=filters.annotators,
        flagged=filters.flagged,
    )
    return _with_text(transaction, ids, pieces) if (pieces := folded(filters.text).split()) else ids


def where_rules_may_match(entries: Entries, rules: Iterable[Rule]) -> Entries:
    """Leave out sentences that no rule can match. Target labels rule out none, since an earlier rule may give them."""
    if entries.are_cached:  # going through them is quicker than a query for each rule
        return entries
    possible = set[int]()
    with entries.project.database.reading() as transaction:
        for block in (rule.pattern.wanted for rule in rules):
            clues = _usable([*_words(block), *_labels(block, in_source=True)])
            possible.update(sentences.candidates(transaction, in_text=clues))
        examples = set(entries.ids).difference(sentences.corpus_ids(transaction))
    return entries.only(possible | examples)


def _words(block: Clauses) -> Iterator[Clue]:
    """Strings that a matching CoNLL-U text has. Values like “_” and “__0__” need not be in it, so give none."""
    for name, values in (feature for features in block.nodes.values() for feature in features):
        is_in_text = name not in (*DEGREES, SENSE, FRAME)
        if is_in_text and values and values.only and not any(text.startswith("_") for text in values.only):
            yield [f"\t{text}\t" for text in values.only] if name in COLUMNS else values.only


def _labels(block: Clauses, *, in_source: bool) -> Iterator[Clue]:
    return (edge.labels.only for edge in block.edges if edge.in_source == in_source and edge.labels.only)


def _usable(clues: Iterable[Clue]) -> list[Clue]:
    fit = (clue for clue in clues if all(len(text) <= _LONGEST and "\0" not in text for text in clue))
    return [clue for clue in fit if 0 < len(clue) <= _MOST_CHOICES][:_MOST_CLUES]


def _with_text(transaction: Transaction, ids: Sequence[int], pieces: Sequence[str]) -> list[int]:
    """Narrow by text, here since SQL folds the case of few letters. Without `# text`, a sentence is left in."""
    edited = sentences.with_other_text(transaction)
    return [
        number
        for number, text, _ in sentences.imported_texts(transaction, ids)
        if number in edited
        or not _TEXT_COMMENT.search(text)
        or all(map(folded(f"sentence {number} {text}").__contains__, pieces))
    ]
