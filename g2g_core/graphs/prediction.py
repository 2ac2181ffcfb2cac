"""What a committee of parsers says about one sentence."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from g2g_core.graphs.graph import Graph, changed_nodes, overlaid

Start = Literal["copy", "empty"]  # what stands in for a prediction while there is nothing to learn from


class Option(NamedTuple):
    """An arc that a doubtful word might have."""

    head: int
    dependent: int
    label: str
    probability: float
    by_member: tuple[float, ...]  # in the order of Prediction.members


@dataclass(frozen=True, slots=True)
class Answer:
    """What an outside parser or a language model says about one sentence."""

    graph: Graph  # a language model's is the draft that it saw, with its changes
    words: frozenset[int] | None = None  # on which it has a say; None for all
    changed: frozenset[int] = frozenset()  # those in which it overruled that draft
    unsure: frozenset[int] = frozenset()  # words that it could not decide
    trial_draft: Graph | None = None  # that draft, if the question was part of its trial

    def covers(self, word: int) -> bool:
        return self.words is None or word in self.words

    def over(self, other: Graph) -> Graph:
        """Its own arcs where it has a say, and the other graph's elsewhere."""
        return self.graph if self.words is None else overlaid(other, self.graph, self.words)


@dataclass(frozen=True, slots=True)
class Advice:
    """How opinions bore on a prediction's graph. Its probabilities are still those of the parsers alone."""

    unadvised: Graph  # the parsers' own
    heard: tuple[int, ...] = ()  # the words on which an opinion had a say
    opinions: Mapping[str, Graph] = field(default_factory=dict, hash=False)  # filled in where each one abstains
    makers: Mapping[str, tuple[int, ...]] = field(default_factory=dict, hash=False)  # the words that each one made
    by_stand_in: bool = (
        False  # the members had trained on this sentence, so parsers that had not decided in their place
    )


@dataclass(frozen=True, slots=True)
class Prediction:
    graph: Graph
    confidence: tuple[float, ...]  # for each word, the probability that its heads and labels are all right
    members: Mapping[str, Graph] = field(default_factory=dict, hash=False)
    options: tuple[Option, ...] = ()
    dissent: tuple[float, ...] = ()  # for each word, of the outside opinions that count; empty if none had a say
    start: Start | None = None  # if no model made it
    advice: Advice | None = None  # if an opinion had a say

    @property
    def views(self) -> Mapping[str, Graph]:
        """The graph of each member, and then of each opinion that had a say."""
        return {**self.members, **self.advice.opinions} if self.advice else self.members

    def disputed_words(self) -> set[int]:
        graphs = [graph.without_senses() for graph in self.views.values()]  # a member need not predict senses
        return {node for graph in graphs[1:] for node in changed_nodes(graphs[0], graph)}
