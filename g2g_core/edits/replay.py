"""Make the project's splits, joins and removals again in an updated source, which knows nothing of them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from g2g_core.edits.rewording import with_new_words
from g2g_core.edits.segmentation import new_sources
from g2g_core.formats.disk_list import DiskList
from g2g_core.graphs.comment_lines import named
from g2g_core.graphs.diff import aligned
from g2g_core.graphs.errors import Fault, G2GError
from g2g_core.graphs.graph import Graph
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.sentence import Sentence
from g2g_core.project.project import Project
from g2g_core.store import sentences
from g2g_core.store.database import Transaction
from g2g_core.store.records import Outline, StoredSentence, Text
from g2g_core.store.resegmentations import Resegmentation

Match = Callable[[], Mapping[int, Outline]]


@dataclass(eq=False)
class _Place:
    """A sentence of the updated source, while the project's splits, joins and removals are made in it again."""

    sentence: Sentence
    becomes: int = 0  # the part or the joined sentence of the project that it stands for
    stored: StoredSentence | None = None
    instead: list["_Place"] | None = None  # once a resegmentation has replaced it
    is_out: bool = False

    def final(self) -> list["_Place"]:
        return [self] if self.instead is None else [last for one in self.instead for last in one.final()]


@dataclass
class Replayed:
    """The updated source, with the project's splits, joins and removals made in it again."""

    sentences: Sequence[Sentence]
    broken: list[Fault]  # with one more for each sentence that was made from a broken one
    out: set[int] = field(default_factory=set)  # the places of those that stay out of the corpus
    refreshed: dict[int, Text] = field(default_factory=dict)  # of those, the texts that have changed
    repeated: int = 0  # splits and joins
    remade: dict[int, int] = field(default_factory=dict)  # for the places that those made, the project's sentences

    @property
    def notes(self) -> list[str]:
        counts = {"Splits and joins that are made in it again": self.repeated, "Stay taken out": len(self.out)}
        return [f"{what}: {count:,}." for what, count in counts.items() if count]


def replayed(
    project: Project,
    transaction: Transaction,
    resegmentations: Sequence[Resegmentation],
    everything: Sequence[Outline],
    new: Sequence[Sentence],
    broken: Sequence[Fault],
    match: Match,
) -> Replayed:
    """A split or a join is made again if its sentences still have most of their words.

    `match` gives the sentence that each place in `new` has, from among the retired ones too.
    """
    result = Replayed(new, list(broken))
    if not resegmentations:
        return result
    mended = {number for one in resegmentations for number in (*one.old, *one.new)}
    rows, found = (
        {one.id: one for one in sentences.by_ids(transaction, mended)},
        _found(resegmentations, everything, match),
    )
    places = {at: _Place(new[at]) for at in found}
    present = {one.id: places[at] for at, one in found.items()}
    for resegmentation in resegmentations:
        old, faults = [rows[number] for number in resegmentation.old], {one.sentence: one for one in result.broken}
        there = [present[one.id] for one in old if one.id in present]
        lost = [faults[one.name] for one in old if one.id not in present and one.name and one.name in faults]
        if lost and len(there) + len(lost) == len(old):
            result.broken += [lost[0]._replace(sentence=rows[number].name) for number in resegmentation.new]
            _replace(there, [])
        elif resegmentation.kind == "removal" and there:
            there[0].is_out, there[0].stored = True, old[0]
        elif len(there) == len(old) and (made := _made(project, transaction, resegmentation, old, there)):
            parts = [_Place(named(one, rows[key].name), key) for one, key in zip(made, resegmentation.new, strict=True)]
            present |= dict(zip(resegmentation.new, parts, strict=True))
            result.repeated += 1
            _replace(there, parts)
        elif resegmentation.kind == "join" and len(there) == 1:  # the joined sentence loses the other one's words
            there[0].becomes, present[resegmentation.new[0]] = resegmentation.new[0], there[0]
    final = DiskList[Sentence](among=len(new))
    every = (places.get(at) or _Place(sentence) for at, sentence in enumerate(new))
    for at, place in enumerate(last for one in every for last in one.final()):
        final.append(place.sentence)
        if place.becomes and not place.is_out:
            result.remade[at] = place.becomes
        if place.is_out and place.stored:
            result.out.add(at)
            if (text := Text.of(place.sentence)) != place.stored.text and text.token_hash == place.stored.token_hash:
                result.refreshed[place.stored.id] = text
    return replace(result, sentences=final)


def _found(
    resegmentations: Sequence[Resegmentation], everything: Sequence[Outline], match: Match
) -> dict[int, Outline]:
    """The retired sentences that the update has. Where it has fewer of a repeated one, the corpus's come first."""
    retired, made = {n for one in resegmentations for n in one.old}, {n for one in resegmentations for n in one.new}
    matches = match()
    accounted_for = made | {one.id for one in matches.values()}
    lacking = {(one.file, one.token_hash) for one in everything if one.in_corpus and one.id not in accounted_for}
    return {
        at: one
        for at, one in matches.items()
        if one.id in retired and (one.name or (one.file, one.token_hash) not in lacking)
    }


def _replace(old: Sequence[_Place], new: list[_Place]) -> None:
    for at, place in enumerate(old):
        place.instead = [] if at else new


def _made(
    project: Project,
    transaction: Transaction,
    resegmentation: Resegmentation,
    old: Sequence[StoredSentence],
    there: Sequence[_Place],
) -> list[Sentence]:
    """Split or join the updated sentences, with people's corrections as the first time. Empty if that fails."""
    first, at, renewed = there[0].sentence, resegmentation.at, []
    if there[-1].sentence.file != first.file:
        return []
    for one, place in zip(old, there, strict=True):
        text, [before] = Text.of(place.sentence), project.entries([one])
        updated = one._replace(conllu=text.conllu, token_hash=text.token_hash, earlier=(*one.earlier, one.text))
        [entry] = [before] if text == one.text else project.entries([updated._replace(predicted=Graph())])
        if text.token_hash != one.token_hash:
            was, sentence = before.pair.sentence, with_new_words(project, entry)
            numbers = aligned(was, sentence)
            if 2 * len(set(was.forms) & set(sentence.forms)) < len(set(was.forms)):
                return []
            at = at and min((new for word, new in numbers.items() if word >= at), default=1)
            entry = replace(entry, pair=Pair(sentence, sentence.layer(project.layers.source)))
        renewed.append(entry)
    try:
        made = new_sources(project, transaction, renewed, at)
    except G2GError:  # the break now lies inside a multiword token, or leaves a part with no words
        return []
    return [replace(one, file=first.file, line=first.line, format=first.format) for one in made]
