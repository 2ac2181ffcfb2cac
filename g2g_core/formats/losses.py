"""What changes when sentences are written to one file in some format, and notes that say so."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Set
from dataclasses import replace
from pathlib import PurePath

from g2g_core.formats import conllu, kinds, sdp
from g2g_core.formats.kinds import KINDS
from g2g_core.formats.role_columns import OWN_DEPS
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.graph import Graph
from g2g_core.graphs.senses import FRAME, NO_SENSE, SENSE, UNDECIDED, sense_in, senses_in
from g2g_core.graphs.sentence import ID_COMMENT, Format, Layer, Sentence

SOURCE_ID = "g2g_source_id"
_DEPS_MOVED = f"The roles are the graph, so the arcs that DEPS held are kept in MISC as {OWN_DEPS}"
_NO_SENSE = f"Sentences in which a predicate has no sense, and is written as in tell{UNDECIDED}"
_TEXT_MADE_UP = (
    "Sentences with no “# text” that their tokens spell get an input made up from the tokens, "
    "so their anchors will not match those of the real text"
)


def _column(name: str) -> Callable[[Sentence], set[object]]:
    return lambda one: {(at, getattr(word, name)) for at, word in enumerate(one.words) if getattr(word, name) != "_"}


def _comments(sentence: Sentence) -> set[object]:
    """The id and the text count only for what they say, as some formats have other places for them."""
    lines = (*sentence.before, *sentence.comments, *sentence.after)
    said = {f"# text = {sentence.text}", ""}
    return {*said, *(line for line in lines if not conllu.HEADER.fullmatch(line) and not ID_COMMENT.match(line))}


def _misc_items(sentence: Sentence) -> set[object]:
    """Without senses, which formats name in two ways. Any mark of a predicate with no sense is as good as another."""
    return {
        (at, f"{NO_SENSE}=Yes" if _is_undecided(item) else item)
        for at, word in enumerate(sentence.words)
        for item in word.misc.split("|")
        if item != "_" and item not in (f"{SENSE}={sense_in(word)}", f"{FRAME}={sense_in(word)}")
    }


def _is_undecided(item: str) -> bool:
    return item.startswith(f"{SENSE}=") and item.endswith(UNDECIDED)


def _arcs(sentence: Sentence) -> set[object]:
    return {arc for arc in (*sentence.tree, *sentence.graph) if arc.head}


def _attached(sentence: Sentence) -> set[int]:
    return {arc.dependent for arc in (*sentence.tree, *sentence.graph)}


_PARTS: dict[str, Callable[[Sentence], Set[object]]] = {
    "word boundaries": _column("form"),
    "lemmas": _column("lemma"),
    "POS tags": lambda one: {
        (at, tag) for at, word in enumerate(one.words) for tag in (word.upos, word.xpos) if tag != "_"
    },
    "features": _column("feats"),
    "MISC items": _misc_items,
    "senses": lambda one: set(senses_in(one).items()),
    "extra columns": lambda one: {(at, item) for at, word in enumerate(one.words) for item in word.extra},
    "arcs": _arcs,
    "empty nodes": lambda one: set(one.empty_nodes),
    "multiword tokens": lambda one: set(one.multiword_tokens),
    "ids": lambda one: {one.id} - {""},
    "comments": _comments,
}
_WITH_ONE_LAYER: dict[str, Callable[[Sentence], Set[object]]] = {
    "tops": lambda one: {arc.dependent for arc in one.only_graph() if not arc.head},
    "labels of tops": lambda one: {arc.label for arc in one.only_graph() if not arc.head} - {sdp.TOP_LABEL},
    "a tree beside the graph": lambda one: {True} if one.tree and one.graph else set(),
}
_WITH_TWO_LAYERS: dict[str, Callable[[Sentence], Set[object]]] = {
    "the graph's tops": lambda one: {arc for arc in one.graph if not arc.head}
}


def holds_all_of(new: Sentence, old: Sentence) -> bool:
    """Whether nothing is lost if `new` takes the place of `old`."""
    return all(part(old) <= part(new) for part in _PARTS.values()) and _tops(old) <= _tops(new)


def _tops(sentence: Sentence) -> set[int]:
    return {arc.dependent for arc in (*sentence.tree, *sentence.graph) if not arc.head}


def place_of(sentence: Sentence, position: int) -> str:
    return f"sentence {sentence.id}" if sentence.id else f"sentence number {position:,}"


class Losses:
    """Finds what a format cannot hold by writing each sentence and reading it back."""

    def __init__(self, form: Format, keep: Layer | None = None) -> None:
        """`keep` is the layer that a format with only one must get."""
        self._form, self._kind = kinds.checked(form), KINDS[form]
        self._lost, self._first = Counter[str](), defaultdict[str, list[str]](list)
        self._parts = _PARTS | (_WITH_TWO_LAYERS if len(self._kind.layers) == 2 else _WITH_ONE_LAYER)
        self._dropped: Layer | None = None
        if keep and len(self._kind.layers) < 2:
            self._dropped = "tree" if keep == "graph" else "graph"
        self._files: dict[str, str | None] = {}  # in which each id was first seen
        self._renamed: list[tuple[str, str]] = []
        self._changes: dict[str, tuple[str, int]] = {}  # other than losses, each with its first place and its count
        self._has_more_columns = False

    @property
    def title(self) -> str:
        """Of the format that came out."""
        return KINDS["conllu"].title if self._form == "conllu-plus" and not self._has_more_columns else self._kind.title

    @property
    def has_lost(self) -> bool:
        return bool(self._lost) or self._form == "text"

    def watch(self, sentences: Iterable[Sentence]) -> Iterator[Sentence]:
        for position, sentence in enumerate(map(self._with_own_id, sentences), 1):
            lost = []
            self._has_more_columns = self._has_more_columns or bool(sentence.columns)
            if self._dropped and sentence.layer(self._dropped):
                lost.append(f"the {self._dropped} beside the target")
                sentence = sentence.with_layer(self._dropped, Graph())
            holds_all = self._form in ("conllu-plus", "text") or (self._form == "conllu" and not sentence.columns)
            if holds_all and self._form != "text":
                self._note_changes(sentence, sentence, position)
            for name in lost if holds_all else lost + self._lost_in(sentence, position):
                if name not in self._lost:
                    self._first[place_of(sentence, position)].append(name)
                self._lost[name] += 1
            yield sentence

    def _lost_in(self, sentence: Sentence, position: int) -> list[str]:
        back = next(kinds.parse(self._form, "".join(kinds.write(self._form, [sentence])).split("\n"), "", []))
        if not isinstance(back, Sentence):
            raise G2GError(f"{self._kind.title} cannot hold {place_of(sentence, position)}: {back.cause}.")
        self._note_changes(sentence, back, position)
        lost = [name for name, part in self._parts.items() if part(sentence) - part(back)]
        return lost + (["words with no head, which were given arcs"] if _attached(back) - _attached(sentence) else [])

    def _note_changes(self, sentence: Sentence, back: Sentence, position: int) -> None:
        """Note what the output holds in another place than the input did, and what it has made up."""
        changes = []
        if self._form.startswith("conllu") and sentence.has_roles:
            changes += [_DEPS_MOVED] * any(word.misc_value(OWN_DEPS) for word in back.words)
        was, now = (sum(UNDECIDED in word.misc for word in one.words) for one in (sentence, back))
        changes += [_NO_SENSE] * (now > was)
        if self._form == "mrp" and back.text.split() != (sentence.comment("text") or "").split():
            changes.append(_TEXT_MADE_UP)
        for change in changes:
            first, count = self._changes.get(change, (place_of(sentence, position), 0))
            self._changes[change] = first, count + 1

    def _with_own_id(self, sentence: Sentence) -> Sentence:
        """Files often number their sentences from 1, and tools want each id once. One file's own repeats stay."""
        name = old = sentence.id
        if not old or self._files.setdefault(old, sentence.file) == sentence.file:
            return sentence
        while name in self._files:
            name = f"{'_'.join(PurePath(sentence.file).stem.split()) or 'more'}-{name}"
        self._files[name] = None
        self._renamed.append((old, name))
        comments = tuple(f"# sent_id = {name}" if ID_COMMENT.match(line) else line for line in sentence.comments)
        return replace(sentence, comments=comments).with_comment(SOURCE_ID, old)

    def notes(self) -> list[str]:
        if self._form == "text":
            return ["Plain text holds only the sentences' text."]
        notes = [f"{what}: {count:,}. The first: {first}." for what, (first, count) in self._changes.items()]
        if self._renamed:
            (old, new), count = self._renamed[0], len(self._renamed)
            notes.append(f"Ids that an earlier file has too got their file's name, as {old} became {new}: {count:,}.")
        if self._lost:
            lost = ", ".join(f"{name} ({count:,})" for name, count in self._lost.most_common())
            places = "; ".join(f"{place} ({', '.join(names)})" for place, names in self._first.items())
            where = f"in {next(iter(self._first))}" if len(self._first) == 1 else f"in {places}"
            notes.append(
                f"{self._kind.title} cannot hold all of these (with the number of sentences): {lost}. "
                f"They are first lost {where}."
            )
        return notes
