"""Each parser's graphs of one round, read a part at a time, with the few facts that reports group them by."""

from array import array
from collections.abc import Sequence

from g2g_core.formats.scratch import Spool, chunks, overflowing
from g2g_core.graphs.graph import is_projective
from g2g_core.graphs.pair import Pair
from g2g_core.metrics.panel import Row
from g2g_core.store import opinions, predictions
from g2g_core.workflow.corpus.view import CorpusView
from g2g_core.workflow.project.project import Entry, Project
from g2g_core.workflow.reports.label_errors import ArcDoubts


class ComparedGraphs:
    def __init__(self, corpus: CorpusView, round_id: int, without: Sequence[str]) -> None:
        every = corpus.entries()
        self.parsers: list[str] = []
        self.doubts = ArcDoubts(corpus.project.report(round_id))
        self.rows: Spool[Row] = overflowing(among=len(every))  # this and the next four: one for each sentence
        self.ids, self.lengths = array("q"), array("q")
        self.documents: list[str] = []
        self.is_projective: list[bool] = []
        self.tags = array("i")  # for each word, a place in `tag_numbers`
        self.tag_numbers: dict[str, int] = {}
        with corpus.project.database.reading() as transaction:
            outside = [name for name in opinions.versions(transaction) if name not in without]
        for entries in chunks(every):
            self._read(corpus.project, round_id, entries, outside, without)

    def _read(
        self, project: Project, round_id: int, entries: Sequence[Entry], outside: list[str], without: Sequence[str]
    ) -> None:
        ids = [entry.id for entry in entries]
        with project.database.reading() as transaction:
            made = predictions.of_sentences(transaction, round_id, ids)
            others = {name: opinions.graphs(transaction, name, ids) for name in outside}
        entries = [entry for entry in entries if entry.id in made]
        pairs = [_as_converted(project, entry) for entry in entries]
        self.doubts.add(pairs, {entry.id: made[entry.id] for entry in entries})
        for entry, pair in zip(entries, pairs, strict=True):
            guess, words = made[entry.id], pair.sentence.words
            graphs = {**guess.members, **{name: own.get(entry.id) for name, own in others.items()}}
            self.parsers = self.parsers or [name for name in graphs if name not in without]
            self.rows.append([graphs.get(name) for name in self.parsers])
            self.ids.append(entry.id)
            self.lengths.append(len(words))
            self.documents.append(entry.stored.document)
            self.is_projective.append(is_projective(guess.graph))
            self.tags.extend([self.tag_numbers.setdefault(word.pos, len(self.tag_numbers)) for word in words])


def _as_converted(project: Project, entry: Entry) -> Pair:
    revision = entry.stored.revision
    return (
        project.imported_pair(entry.stored.conllu)
        if revision and (revision.conllu or revision.wording != entry.stored.wording)
        else entry.pair
    )
