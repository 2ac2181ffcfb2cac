"""A lexicon: the senses that each lemma can have, and the roles that each sense takes."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

from g2g_core.graphs.guideline import Guideline, without_subtype
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.sentence import Sentence, Word

_KINDS = {"AUX": "VERB", "PROPN": "NOUN"}
_KINDS_OF_TAGS = {"V": "VERB", "N": "NOUN", "J": "ADJ"}  # for a corpus with Penn's tags only
_NAMES_OF_KINDS = _KINDS_OF_TAGS | {"A": "ADJ", "ADJECTIVE": "ADJ", "ADVERB": "ADV"}
_BETWEEN_WORDS = re.compile(r"[\s_]+")
_REFERENCE = re.compile(r"^[RC]-")  # PropBank's R-ARG0 and C-ARG0 are parts of the role ARG0
_MODIFIERS = ("ARGM", "AM-")  # any predicate may have these, though some entries gloss one
_REACH = 5  # how many words away a particle may stand, if the source does not join it to its verb
_RECURRENCE = 0.35  # see `_selected_labels`


class Use(NamedTuple):
    """A word that can have a sense."""

    lemma: str  # as `lemma_key` gives it; with its particle, if it needs one: "give up"
    pos: str = ""  # VERB, NOUN, ADJ or another tag; empty for any


class Role(NamedTuple):
    label: str
    gloss: str = ""
    kind: str = ""  # what it shares with other senses' roles, such as PropBank's GOL for a goal


class Sense(NamedTuple):
    name: str  # empty in a scheme with no senses, where an entry only lists a word's roles
    gloss: str = ""
    uses: tuple[Use, ...] = ()
    roles: tuple[Role, ...] = ()
    is_induced: bool = False  # from decided sentences, and not given or edited by anyone

    @property
    def key(self) -> str:
        return self.name or " ".join(self.uses[0]).strip()

    def role(self, label: str) -> Role | None:
        wanted = (label, role_label(label))
        return next((role for one in wanted for role in self.roles if role.label == one), None)

    def relabelled(self, name: Callable[[str], str]) -> "Sense":
        """A role whose new label is empty is dropped. Of two that become one, the first stays."""
        roles: dict[str, Role] = {}
        for role in self.roles:
            if label := name(role.label):
                roles.setdefault(label, role._replace(label=label))
        return self._replace(roles=tuple(roles.values()))


@lru_cache(1 << 15)
def lemma_key(text: str) -> str:
    return _BETWEEN_WORDS.sub(" ", unicodedata.normalize("NFC", text).lower()).strip() or text.strip()


@lru_cache(4096)
def role_label(label: str) -> str:
    """The label under which a lexicon lists an arc's role."""
    return _REFERENCE.sub("", without_subtype(label))


def pos_key(text: str) -> str:
    """A kind of word as someone typed it: “v” and “verb” are VERB."""
    return _NAMES_OF_KINDS.get(name := unicodedata.normalize("NFKC", text).strip(" .").upper(), _KINDS.get(name, name))


def use_of(word: Word) -> Use:
    pos = _KINDS.get(word.upos, word.upos) if word.upos != "_" else _KINDS_OF_TAGS.get(word.xpos[0], word.xpos)
    return Use(lemma_key(word.base_form), "" if pos == "_" else pos)


def companions(sentence: Sentence, node: int) -> set[str]:
    """The words that could be this word's particle, or the rest of its idiom."""
    joined = [h + d - node for h, d, _ in sentence.tree.within(len(sentence.words)) if h and node in (h, d)]
    near = range(node + 1, min(node + (2 if sentence.tree else _REACH), len(sentence.words)) + 1)
    words = [sentence.word(one) for one in (*joined, *near)]
    return {lemma_key(text) for word in words for text in (word.form, word.base_form)}


class Lexicon:
    """It never changes. `source` names the file that it came from, and is empty if it was induced or typed in."""

    def __init__(self, senses: Iterable[Sense] = (), source: str = "") -> None:
        self._senses = {sense.key: sense for sense in senses}
        self.source = source

    def __iter__(self) -> Iterator[Sense]:
        return iter(self._senses.values())

    def __len__(self) -> int:
        return len(self._senses)

    def get(self, key: str) -> Sense | None:
        return self._senses.get(key)

    @cached_property
    def has_senses(self) -> bool:
        return any(sense.name for sense in self)

    @cached_property
    def by_first_word(self) -> dict[str, list[tuple[Use, Sense]]]:
        found = defaultdict(list)
        for sense in self:
            for use in sense.uses:
                found[use.lemma.partition(" ")[0]].append((use, sense))
        return dict(found)

    @cached_property
    def role_labels(self) -> frozenset[str]:
        """The labels that a sense takes only if it lists them. All others are free, as modifiers are."""
        return frozenset(role.label for sense in self for role in sense.roles if not role.label.startswith(_MODIFIERS))

    def lacks_role(self, sense: Sense, label: str) -> bool:
        return not self.role_labels.isdisjoint((label, role_label(label))) and not sense.role(label)

    def listed_for(self, word: Word) -> list[tuple[Use, Sense]]:
        """All that begins with the word's lemma or its form, of any kind and with any particle."""
        keys = dict.fromkeys(lemma_key(text).partition(" ")[0] for text in (word.base_form, word.form))
        return [one for key in keys for one in self.by_first_word.get(key, ())]

    def senses_of(self, sentence: Sentence, node: int) -> list[Sense]:
        """Those whose particle is there come first. Other kinds of word count only if its own kind has no sense."""
        if not (listed := self.listed_for(word := sentence.word(node))):
            return []
        own, near = use_of(word), companions(sentence, node) if any(" " in use.lemma for use, _ in listed) else set()
        found = [one for one in listed if one[0].lemma == own.lemma or near.issuperset(one[0].lemma.split()[1:])]
        fitting = [(use, sense) for use, sense in found if use.pos in ("", own.pos)] or found
        return list(dict.fromkeys(sense for _, sense in sorted(fitting, key=lambda one: " " not in one[0].lemma)))

    def search(self, text: str) -> list[Sense]:
        """The senses of that lemma, then those whose name or lemma begins so, then those with it in a gloss."""
        key = lemma_key(text.strip())

        def rank(sense: Sense) -> int:
            names = [lemma_key(sense.name), *(use.lemma for use in sense.uses)]
            if any(name.startswith(key) for name in names):
                return int(key not in names)
            return 2 if any(key in gloss.lower() for gloss in (sense.gloss, *(one.gloss for one in sense.roles))) else 3

        return [sense for own, _, sense in sorted((rank(one), one.key.lower(), one) for one in self) if own < 3]

    def relabelled(self, name: Callable[[str], str]) -> "Lexicon":
        return Lexicon((sense.relabelled(name) for sense in self), self.source)

    def under(self, guideline: Guideline) -> "Lexicon":
        """With its roles spelt as the guideline's labels are: in their letter case, or A0 for ARG0 as in CoNLL-2009."""
        names = {name.lower(): name for name in sorted(guideline.names)}

        def spelt(label: str) -> str:
            own = label.lower()
            return label if label in guideline.names else names.get(own) or names.get(own.replace("arg", "a"), label)

        return self.relabelled(spelt)

    def with_induced(self, decided: Iterable[Pair]) -> "Lexicon":
        """Unless it came from a file: what people typed in, and the other senses of these sentences."""
        if self.source:
            return self
        return Lexicon([*induce_senses(decided), *(sense for sense in self if not sense.is_induced)])


NO_LEXICON = Lexicon()


def induce_senses(decided: Iterable[Pair]) -> list[Sense]:
    """The senses of these sentences, the commonest first, each with the roles that it has there."""
    uses, cases = defaultdict[str, dict[Use, None]](dict), defaultdict[str, list[set[str]]](list)
    for pair in decided:
        outgoing = pair.target.outgoing()
        for node, name in pair.target.senses:
            uses[name][use_of(pair.sentence.word(node))] = None
            cases[name].append({role_label(arc.label) for arc in outgoing[node]})
    selected = _selected_labels(cases.values())
    return [
        Sense(name, "", tuple(uses[name]), tuple(map(Role, sorted(selected & set().union(*own)))), is_induced=True)
        for name, own in sorted(cases.items(), key=lambda one: -len(one[1]))
    ]


def _selected_labels(senses: Iterable[list[set[str]]]) -> set[str]:
    """Tells roles from modifiers: if one use of a sense has a role, another use of that sense often has it too."""
    recurs, seen = defaultdict[str, float](float), Counter[str]()
    for cases in (own for own in senses if len(own) > 1):
        for label, count in Counter(label for labels in cases for label in labels).items():
            recurs[label] += count * (count - 1) / (len(cases) - 1)
            seen[label] += count
    return {label for label in seen if recurs[label] >= _RECURRENCE * seen[label] and not label.startswith(_MODIFIERS)}
