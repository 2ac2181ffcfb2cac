"""A sentence in CoNLL-U's terms, with two layers of arcs: the tree (HEAD and DEPREL) and the graph (DEPS).

Words are nodes 1..n. Empty nodes follow as n+1.., so adding or removing one never renumbers a word.
"""

import hashlib
import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from g2g_core.graphs.graph import Graph, tree_backbone

Layer = Literal["tree", "graph"]
Format = Literal[
    "conllu",
    "conllu-plus",
    "conllx",
    "corenlp",
    "semeval16",
    "semeval16-flat",
    "wang22",
    "sequoia",
    "sdp2014",
    "sdp2015",
    "mrp",
    "conll2008",
    "conll2009",
    "up1",
    "up1-ewt",
    "up2",
    "text",
]
MAX_WORDS = 1000
ID_COMMENT = re.compile(r"#\s*sent_id(?:\s*[=:]|\s)(.*)")  # UD 1 had no equals sign
COPY = "CopyOf"  # of an empty node
OWN_SOURCE = "SourceDeps"  # a source graph that came beside the target graph
OF_OTHER_FORMATS = ("PHead", "Deps", "Spans", OWN_SOURCE)  # columns that CoNLL-U lacks; "¦" stands for their "|"
_NUMBER_FIRST = re.compile(r"()([0-9]{1,6})()((?:\.[0-9]+)?(?::.*)?)")  # 3, 3:obj or 3.1:obj
_SPAN = re.compile(r"(.*:)([0-9]{1,6})-([0-9]{1,6})()")  # ARG0:3-5


def token_hash_of(forms: Sequence[str]) -> str:
    """The number of words and a hash of their forms. Stored graphs are tied to it, so it must never change."""
    # Without what a reader takes for a spreadsheet's quoting or for an empty field.
    plain = (unicodedata.normalize("NFC", form).replace('"', "").strip(" \xa0_") for form in forms)
    return f"{len(forms)}:" + hashlib.blake2b("\n".join(plain).encode(), digest_size=8).hexdigest()


def words_in(token_hash: str) -> int:
    return int(token_hash.partition(":")[0])


class Word(NamedTuple):
    form: str
    lemma: str = "_"
    upos: str = "_"
    xpos: str = "_"
    feats: str = "_"
    misc: str = "_"
    extra: tuple[tuple[str, str], ...] = ()  # (column, value) that no field or layer holds

    @property
    def pos(self) -> str:
        return self.upos if self.upos != "_" else self.xpos

    def misc_value(self, key: str) -> str | None:
        return next((item[len(key) + 1 :] for item in self.misc.split("|") if item.startswith(f"{key}=")), None)

    def with_misc(self, values: Mapping[str, str | None]) -> "Word":
        """A copy in which these items of MISC are set, or removed by None."""
        kept = [item for item in self.misc.split("|") if item != "_" and item.partition("=")[0] not in values]
        new = [f"{key}={value}" for key, value in values.items() if value is not None]
        return self._replace(misc="|".join(kept + new) or "_")

    def renumbered(self, numbers: Mapping[int, int]) -> "Word":
        """Renumber the heads in an empty node's HEAD column. Some treebanks fill it, though it is in no layer."""

        def heads(cell: str) -> str:
            return "|".join(str(numbers.get(int(one), "_")) if one.isdecimal() else one for one in cell.split("|"))

        return self._replace(extra=tuple((name, heads(cell) if name == "HEAD" else cell) for name, cell in self.extra))

    @property
    def has_space_after(self) -> bool:
        return "SpaceAfter=No" not in self.misc.split("|")

    @property
    def base_form(self) -> str:
        return (self.lemma if self.lemma != "_" else self.form).lower()


def _gaps(text: str, tokens: Sequence[Word]) -> list[str]:
    """The white space between the tokens. None at all if they do not spell the text."""
    found = re.fullmatch(r"(\s*)".join(re.escape(token.form) for token in tokens), text)
    return list(found.groups()) if found else []


class EmptyNode(NamedTuple):
    after: int  # the word that it follows, or 0
    word: Word


class MultiwordToken(NamedTuple):
    first: int
    last: int
    word: Word


@dataclass(frozen=True, slots=True, kw_only=True)
class Sentence:
    words: tuple[Word, ...]
    tree: Graph = field(default_factory=Graph)
    graph: Graph = field(default_factory=Graph)
    comments: tuple[str, ...] = ()  # whole lines, with their "#"
    empty_nodes: tuple[EmptyNode, ...] = ()
    multiword_tokens: tuple[MultiwordToken, ...] = ()
    before: tuple[str, ...] = ()  # the lines of sentences with no words that precede it, blank lines included
    after: tuple[str, ...] = ()  # likewise, comments that end its file
    file: str = field(default="", compare=False)
    line: int = field(default=0, compare=False)
    format: Format = field(default="conllu", compare=False)  # of that file
    checksum: str = field(default="", compare=False)  # SHA-256 of that file, unpacked
    columns: tuple[str, ...] = field(default=(), compare=False)  # of a CoNLL-U Plus file
    has_roles: bool = field(default=False, compare=False)  # its file gave it roles, so an empty graph means "none"

    def comment(self, key: str) -> str | None:
        """The value of the comment `# key = value`."""
        for line in self.comments:
            name, equals, value = line[1:].partition("=")
            if equals and name.strip() == key:
                return value.strip()
        return None

    def with_comment(self, key: str, value: str | None) -> "Sentence":
        """A copy in which `# key = value` is set, or removed by None."""
        new = () if value is None else (f"# {key} = {value}",)
        for index, line in enumerate(self.comments):
            if line[1:].partition("=")[0].strip() == key:
                return replace(self, comments=self.comments[:index] + new + self.comments[index + 1 :])
        return replace(self, comments=self.comments + new)

    @property
    def id(self) -> str:
        if (name := self.comment("sent_id")) is not None:
            return name
        return next((found[1].strip() for line in self.comments if (found := ID_COMMENT.match(line))), "")

    @property
    def forms(self) -> tuple[str, ...]:
        """The words' forms, with accents composed so that two spellings of one letter compare equal."""
        return tuple(unicodedata.normalize("NFC", word.form) for word in self.words)

    @property
    def token_hash(self) -> str:
        return token_hash_of([word.form for word in self.words])

    @property
    def text(self) -> str:
        return self.comment("text") or self.text_from_tokens()

    def tokens(self) -> list[MultiwordToken]:
        """The tokens as they are written, each with the words that it covers."""
        starts = {token.first: token for token in self.multiword_tokens}
        tokens: list[MultiwordToken] = []
        for number, word in enumerate(self.words, 1):
            if not tokens or number > tokens[-1].last:
                tokens.append(starts.get(number, MultiwordToken(number, number, word)))
        return tokens

    def text_from_tokens(self) -> str:
        return "".join(word.form + " " * word.has_space_after for _, _, word in self.tokens()).rstrip()

    def with_text_after(self, before: "Sentence") -> "Sentence":
        """Update `# text` after an edit to the tokens. `before` is the sentence before that edit.

        Many files do not record their spacing in MISC, so the white space around unchanged tokens is copied from the
        old text.
        """
        text = before.comment("text")
        if not text or self.text_from_tokens() == before.text_from_tokens():
            return self
        old, new = ([word for _, _, word in one.tokens()] for one in (before, self))
        gaps = _gaps(text, old)
        is_unspaced = bool(gaps) and not any(gaps) and all(word.has_space_after for word in old)
        after = [" " * (word.has_space_after and not is_unspaced) for word in new]
        matcher = SequenceMatcher(None, [word.form for word in old], [word.form for word in new], autojunk=False)
        for _, start, end, new_start, new_end in matcher.get_opcodes():
            if end - start == new_end - new_start:
                for was, now in zip(range(start, min(end, len(gaps))), range(new_start, new_end), strict=False):
                    if old[was].has_space_after == new[now].has_space_after:
                        after[now] = gaps[was]
        return self.with_comment(
            "text", "".join(word.form + gap for word, gap in zip(new, after, strict=True)).rstrip()
        )

    @property
    def size(self) -> int:
        """The number of nodes: words and empty nodes."""
        return len(self.words) + len(self.empty_nodes)

    def word(self, node: int) -> Word:
        return self.words[node - 1] if node <= len(self.words) else self.empty_nodes[node - len(self.words) - 1].word

    def with_words(self, words: Iterable[Word]) -> "Sentence":
        """A copy with other fields on each node: the words, and then the empty nodes."""
        new, count = tuple(words), len(self.words)
        empty = (node._replace(word=word) for node, word in zip(self.empty_nodes, new[count:], strict=True))
        return replace(self, words=new[:count], empty_nodes=tuple(empty))

    def node_ids(self) -> list[str]:
        """CoNLL-U's ID for each node, the root's first."""
        ids = [str(node) for node in range(len(self.words) + 1)]
        seen: dict[int, int] = {}
        for after, _ in self.empty_nodes:
            seen[after] = seen.get(after, 0) + 1
            ids.append(f"{after}.{seen[after]}")
        return ids

    def reading_order(self) -> list[int]:
        """All nodes, with each empty node where it stands."""
        count = len(self.words)
        nodes = list(range(1, self.size + 1))
        if self.empty_nodes:
            nodes.sort(key=lambda node: (node if node <= count else self.empty_nodes[node - count - 1].after, node))
        return nodes

    def layer(self, layer: Layer) -> Graph:
        return self.tree if layer == "tree" else self.graph

    def with_layer(self, layer: Layer, graph: Graph) -> "Sentence":
        return replace(self, tree=graph) if layer == "tree" else replace(self, graph=graph)

    def only_graph(self) -> Graph:
        """The arcs to write in a format with one layer and no empty nodes: the graph, or else the tree."""
        return (self.graph or self.tree).within(len(self.words))

    def only_tree(self) -> Graph:
        """The arcs to write in a format that holds only a tree: the tree, or else the graph reduced to one."""
        graph = self.only_graph()
        top = next((arc.label for arc in graph if not arc.head), "root")
        return self.tree or (graph and tree_backbone(graph, len(self.words), top, "dep"))

    def without_empty_nodes(self) -> "Sentence":
        return replace(self, empty_nodes=(), graph=self.graph.within(len(self.words))) if self.empty_nodes else self

    def is_right_to_left(self) -> bool:
        directions = [unicodedata.bidirectional(letter) for word in self.words for letter in word.form]
        return directions.count("R") + directions.count("AL") > directions.count("L")


def with_references(word: Word, numbers: Mapping[int, int], keys: Collection[str] = (COPY, *OF_OTHER_FORMATS)) -> Word:
    """Renumber the items of MISC that name other words, such as CopyOf. References to removed words are dropped."""
    items = []
    for item in word.misc.split("|"):
        key, _, value = item.partition("=")
        if key not in keys:
            items.append(item)
        elif parts := [new for part in value.split("¦") if (new := _renumbered(part, numbers, key))]:
            items.append(f"{key}={'¦'.join(parts)}")
    return word._replace(misc="|".join(items) or "_")


def _renumbered(part: str, numbers: Mapping[int, int], key: str) -> str:
    if not (found := (_SPAN if key == "Spans" else _NUMBER_FIRST).fullmatch(part)):
        return part
    before, first, last, after = found.groups()
    if not (new := [numbers[old] for old in numbers if int(first) <= old <= int(last or first)]):
        return ""
    return f"{before}{min(new)}" + f"-{max(new)}" * bool(last) + after
