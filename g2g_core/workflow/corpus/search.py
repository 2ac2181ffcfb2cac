"""Filter the corpus, and search it by structure."""

import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, get_args

from g2g_core.formats.scratch import overflowing
from g2g_core.patterns.matching import MOST_SECONDS, Match, Matcher
from g2g_core.patterns.pattern import parse_pattern, quoted
from g2g_core.store.records import Status
from g2g_core.workflow.project.project import Entry

STATUSES: tuple[Status, ...] = tuple(status for status in get_args(Status) if status != "retired")
_READ_IN_A_SECOND = 1000  # sentences, on a slow machine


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
    """The text has “du”, and the words that it stands for are found too."""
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
    """The usual limit, and the time that it may take to read so many meanwhile."""
    return MOST_SECONDS + sentences / _READ_IN_A_SECOND


def search(entries: Iterable[Entry], pattern: str, among: int = 0) -> Sequence[Hit]:
    """`among` is how many entries there are, if they may be too many to keep."""
    if not pattern.strip():
        return overflowing(map(Hit, entries), among=among)
    matcher = Matcher(parse_pattern(pattern), seconds_to_search(among))
    return overflowing((Hit(one, found) for one in entries if (found := matcher.matches(one.pair))), among=among)


def pattern_from_form(
    head: dict[str, str], dependent: dict[str, str], *, target: Sequence[str], source: Sequence[str], order: str = ""
) -> str:
    """For people who do not know the syntax. `order` is "<<" if the head comes first, or ">>". Empty if all is."""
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
