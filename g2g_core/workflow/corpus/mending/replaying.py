"""A new release of the source knows nothing of the project's mendings, so they are made in it again."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from g2g_core.formats.scratch import Spool, overflowing
from g2g_core.graphs.breaks.comments import named
from g2g_core.graphs.errors import Fault, G2GError
from g2g_core.graphs.sentence import Sentence
from g2g_core.store import sentences
from g2g_core.store.database import Transaction
from g2g_core.store.mending.log import Mending
from g2g_core.store.records import Outline, StoredSentence, Text
from g2g_core.workflow.corpus.mending.recutting import new_sources
from g2g_core.workflow.project.project import Project

Match = Callable[[], Mapping[int, Outline]]


@dataclass(eq=False)
class _Place:
    """In the release."""

    sentence: Sentence
    stored: StoredSentence | None = None
    instead: list["_Place"] | None = None  # once a mending has replaced it
    is_out: bool = False

    def final(self) -> list["_Place"]:
        return [self] if self.instead is None else [last for one in self.instead for last in one.final()]


@dataclass
class Replayed:
    sentences: Sequence[Sentence]
    broken: list[Fault]  # with one more for each sentence that was made from a broken one
    out: set[int] = field(default_factory=set)  # the places of those that stay out of the corpus
    refreshed: dict[int, Text] = field(default_factory=dict)  # of those, the texts that have changed
    repeated: int = 0  # splits and joins

    @property
    def notes(self) -> list[str]:
        counts = {"Splits and joins that are made in it again": self.repeated, "Stay taken out": len(self.out)}
        return [f"{what}: {count:,}." for what, count in counts.items() if count]


def replayed(
    project: Project,
    transaction: Transaction,
    mendings: Sequence[Mending],
    everything: Sequence[Outline],
    new: Sequence[Sentence],
    broken: Sequence[Fault],
    match: Match,
) -> Replayed:
    """A split or a join is made again if its sentences have the same words.

    `match` gives the sentence that each place in `new` has, from among the retired ones too.
    """
    result = Replayed(new, list(broken))
    if not mendings:
        return result
    mended = {number for one in mendings for number in (*one.old, *one.new)}
    rows, found = {one.id: one for one in sentences.by_ids(transaction, mended)}, _found(mendings, everything, match)
    places = {at: _Place(new[at]) for at in found}
    present = {one.id: places[at] for at, one in found.items()}
    for mending in mendings:
        old, faults = [rows[number] for number in mending.old], {one.sentence: one for one in result.broken}
        there = [present[one.id] for one in old if one.id in present]
        lost = [faults[one.name] for one in old if one.id not in present and one.name and one.name in faults]
        if lost and len(there) + len(lost) == len(old):
            result.broken += [lost[0]._replace(sentence=rows[number].name) for number in mending.new]
            _replace(there, [])
        elif mending.kind == "removal" and there:
            there[0].is_out, there[0].stored = True, old[0]
        elif len(there) == len(old) and (made := _made(project, transaction, mending, old, there)):
            parts = [_Place(named(one, rows[number].name)) for one, number in zip(made, mending.new, strict=True)]
            present |= dict(zip(mending.new, parts, strict=True))
            result.repeated += 1
            _replace(there, parts)
    final: Spool[Sentence] = overflowing(among=len(new))
    every = (places.get(at) or _Place(sentence) for at, sentence in enumerate(new))
    for at, place in enumerate(last for one in every for last in one.final()):
        final.append(place.sentence)
        if place.is_out and place.stored:
            result.out.add(at)
            if (text := Text.of(place.sentence)) != place.stored.text and text.wording == place.stored.wording:
                result.refreshed[place.stored.id] = text
    return replace(result, sentences=final)


def _found(mendings: Sequence[Mending], everything: Sequence[Outline], match: Match) -> dict[int, Outline]:
    """The retired sentences that the release has. Where it has fewer of a repeated one, the corpus's come first."""
    retired, made = {n for one in mendings for n in one.old}, {n for one in mendings for n in one.new}
    matches = match()
    accounted_for = made | {one.id for one in matches.values()}
    lacking = {(one.file, one.wording) for one in everything if one.in_corpus and one.id not in accounted_for}
    return {
        at: one
        for at, one in matches.items()
        if one.id in retired and (one.name or (one.file, one.wording) not in lacking)
    }


def _replace(old: Sequence[_Place], new: list[_Place]) -> None:
    for at, place in enumerate(old):
        place.instead = [] if at else new


def _made(
    project: Project, transaction: Transaction, mending: Mending, old: Sequence[StoredSentence], there: Sequence[_Place]
) -> list[Sentence]:
    """With people's corrections, as the first time, and with whatever else the release has changed."""
    first, texts = there[0].sentence, [Text.of(place.sentence) for place in there]
    if [text.wording for text in texts] != [one.wording for one in old] or there[-1].sentence.file != first.file:
        return []
    renewed = (
        one if text == one.text else one._replace(conllu=text.conllu, earlier=(*one.earlier, one.text))
        for one, text in zip(old, texts, strict=True)
    )
    try:
        made = new_sources(project, transaction, project.entries(renewed), mending.at)
    except G2GError:  # the break now lies inside a multiword token
        return []
    return [replace(one, file=first.file, line=first.line, format=first.format) for one in made]
