"""A committee's knowledge of predicates. It rescores labels by their heads' senses, and then makes the two agree.

The lexicon is a constraint that gives way: a role that people gave to a sense is allowed there from then on, and if
people contradict the lexicon often, it forbids nothing.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from g2g_core.graphs.graph import ROOT, sense_loop
from g2g_core.graphs.lexicon import Lexicon, Sense, role_label
from g2g_core.graphs.pair import Pair
from g2g_core.graphs.prediction import Option, Prediction
from g2g_core.models.features import Ints
from g2g_core.models.member import Arrays, Batch, Floats, Mask
from g2g_core.models.predicates.roles import RoleModel
from g2g_core.models.predicates.senses import Chances, SenseModel

PREDICATES = "predicates"  # its name in a saved converter
_OFTEN = 0.05  # the share of decided arcs against a constraint, from which it is dropped
_ROLE_WEIGHT = 0.2  # of the role model's scores, beside the members'
_UNLISTED = 0.05  # what is left of a label's probability where the sense lacks that role
_DOUBT = 0.01  # that the parsers' arcs are wrong however sure they are
_SURE, _LEAST_OPTION = 0.98, 0.02


class _Facts(BaseModel, frozen=True):
    senses: list[Sense]  # the lexicon
    gives_senses: bool  # whether the target has them
    heads_have_senses: bool
    exceptions: dict[str, list[str]] | None  # by sense, the unlisted roles that people gave it; None if too many


class Reading(NamedTuple):
    """The senses that fit a batch's likely arcs."""

    chances: list[Chances]
    forbidden: Mask  # [candidates, labels] arcs that the likeliest sense of their head does not take


@dataclass(frozen=True)
class Predicates:
    facts: _Facts
    lexicon: Lexicon
    labels: tuple[str, ...]
    sense_model: SenseModel | None = None
    role_model: RoleModel | None = None

    @classmethod
    def train(
        cls, data: Batch, gold: int, lexicon: Lexicon, labels: tuple[str, ...], *, verbs: Collection[str] | None
    ) -> "Predicates":
        """The first `gold` sentences are people's, and only those can overrule the lexicon.

        `verbs` are the corpus's lemmas, or None if the target has no senses.
        """
        senses = verbs is not None
        arcs = data.gold_arcs(labels)
        arcs = arcs[(arcs[:, 2] != ROOT) & (arcs[:, 3] >= 0)]
        exceptions, listed, entries, against, bare = defaultdict[str, set[str]](set), [], [], 0, []
        for at, (row, _, head, number) in enumerate(arcs.tolist()):
            pair, label = data.pairs[row], labels[number]
            if pair.target.senses and pair.known is None:
                bare.append(not pair.target.sense_of(head))
            if own := _entries(lexicon, pair, head):
                listed.append(at)
                entries.append(own[0])
                if row < gold and all(lexicon.lacks_role(sense, label) for sense in own):
                    against += 1
                    for sense in own:
                        exceptions[sense.key].add(role_label(label))
        is_followed = against <= _OFTEN * len(listed) + 1
        facts = _Facts(
            senses=list(lexicon),
            gives_senses=senses,
            heads_have_senses=senses and sum(bare) <= _OFTEN * len(bare),
            exceptions={key: sorted(own) for key, own in exceptions.items()} if is_followed else None,
        )
        sense_model = None if verbs is None else SenseModel.train(data, lexicon, verbs)
        return cls(facts, lexicon, labels, sense_model, RoleModel.train(data, arcs[listed], entries, labels))

    def _chances(self, batch: Batch) -> list[Chances]:
        """Before the arcs are known."""
        if PREDICATES not in batch.shared:
            model = self.sense_model
            batch.shared[PREDICATES] = model.chances(batch) if model else list(map(self._guessed, batch.pairs))
        found: list[Chances] = batch.shared[PREDICATES]
        return found

    def _guessed(self, pair: Pair) -> Chances:
        """With no senses to learn from, a word's first entry is the likeliest, and only arcs make it a predicate."""
        found = {}
        for node in range(1, len(pair.sentence.words) + 1):
            if senses := self.lexicon.senses_of(pair.sentence, node):
                shares = 1 / np.arange(1, len(senses) + 1) ** 2
                shares *= 0.45 / shares.sum()
                found[node] = {"": 0.55} | {one.key: float(share) for one, share in zip(senses, shares, strict=True)}
        return found

    @cached_property
    def _allowed(self) -> Callable[[str], Mask]:
        """From a sense's key to the [labels] that it takes."""

        @lru_cache(None)
        def allowed(key: str) -> Mask:
            sense, exceptions = self.lexicon.get(key), self.facts.exceptions
            if not sense or exceptions is None:
                return np.full(len(self.labels), bool(key) or not self.facts.heads_have_senses)
            given = exceptions.get(key, ())
            return np.array(
                [not self.lexicon.lacks_role(sense, one) or role_label(one) in given for one in self.labels]
            )

        return allowed

    def rescore_arcs(self, batch: Batch, candidates: Ints, scores: Floats, by_member: Sequence[Floats]) -> Floats:
        return scores  # the members know well enough which words have arcs

    def rescore_labels(self, batch: Batch, candidates: Ints, scores: Floats, by_member: Sequence[Floats]) -> Floats:
        chances, cases = self._chances(batch), list[tuple[int, float, Sense]]()
        for at, (row, _, head) in enumerate(candidates.tolist()):
            own = {key: chance for key, chance in chances[row].get(head, {}).items() if key}
            shares = ((key, chance / (sum(own.values()) or 1)) for key, chance in own.items())
            cases += [(at, share, sense) for key, share in shares if (sense := self.lexicon.get(key))]
        if not cases:
            return scores
        rows, weights, senses = (list(column) for column in zip(*cases, strict=True))
        shares_of = np.array(weights, dtype=np.float32)[:, None]
        lacking, change = np.zeros_like(scores), np.zeros_like(scores)
        np.add.at(lacking, rows, shares_of * ~np.array([self._allowed(sense.key) for sense in senses]))
        if self.role_model:
            np.add.at(change, rows, shares_of * self.role_model.scores(batch, candidates[rows], senses, self.labels))
        rescored: Floats = scores + np.float32(_ROLE_WEIGHT) * change + np.log1p(lacking * np.float32(_UNLISTED - 1))
        return rescored

    def read(self, batch: Batch, candidates: Ints, probability: Floats) -> Reading:
        """Weighs each sense by the chance that its word has no arc that it forbids. `probability` is of the arcs."""
        chances = [{node: dict(own) for node, own in one.items()} for one in self._chances(batch)]
        by_head, forbidden = defaultdict[tuple[int, int], list[int]](list), np.zeros(probability.shape, dtype=bool)
        for at, (row, _, head) in enumerate(candidates.tolist()):
            if head in chances[row]:
                by_head[row, head].append(at)
        for (row, head), arcs in by_head.items():
            own = chances[row][head]
            for key in own:
                own[key] *= _DOUBT + float((1 - probability[arcs] @ ~self._allowed(key)).clip(0).prod())
            total = sum(own.values())
            chances[row][head] = own = {key: chance / total for key, chance in own.items()}
            forbidden[arcs] = ~self._allowed(_likeliest(own))
        return Reading(chances, forbidden)

    def with_senses(self, prediction: Prediction, chances: Chances) -> Prediction:
        """A word's confidence now covers its sense too, and the senses of a doubtful word are among the options."""
        if not self.facts.gives_senses:
            return prediction
        senses, confidence, options = {}, list(prediction.confidence), list(prediction.options)
        for node, own in chances.items():
            named = {key: chance for key, chance in own.items() if self._is_name(key)}
            senses[node] = best = key if self._is_name(key := _likeliest(own)) else ""
            sure = named[best] if best else 1 - sum(named.values())
            confidence[node - 1] = round(confidence[node - 1] * sure, 6)
            for name, chance in named.items():
                if sure < _SURE and chance >= _LEAST_OPTION:
                    shown = round(chance, 3)
                    options.append(Option(*sense_loop(node, name), shown, (shown,) * len(prediction.members)))
        advice = prediction.advice and replace(
            prediction.advice, unadvised=prediction.advice.unadvised.with_senses(senses)
        )
        graph = prediction.graph.with_senses(senses)
        members = {  # they have no senses of their own, and so dispute none
            name: graph if own is prediction.graph else own.with_senses(senses)
            for name, own in prediction.members.items()
        }
        return replace(
            prediction,
            graph=graph,
            members=members,
            confidence=tuple(confidence),
            options=tuple(options),
            advice=advice,
        )

    def _is_name(self, key: str) -> bool:
        """Whether it is a sense, and not the key of an entry that has none."""
        return bool(sense.name if (sense := self.lexicon.get(key)) else key)

    def save(self) -> Arrays:
        arrays = {"facts": np.frombuffer(self.facts.model_dump_json().encode(), dtype=np.uint8)}
        arrays |= {f"role_{name}": one for name, one in self.role_model._asdict().items()} if self.role_model else {}
        return {**arrays, **(self.sense_model.save() if self.sense_model else {})}

    @classmethod
    def load(cls, saved: Arrays, labels: tuple[str, ...]) -> "Predicates":
        facts = _Facts.model_validate_json(saved["facts"].tobytes())
        lexicon = Lexicon(facts.senses)
        roles = RoleModel(saved["role_features"], saved["role_weights"]) if "role_weights" in saved else None
        return cls(facts, lexicon, labels, SenseModel.load(saved, lexicon) if "seen" in saved else None, roles)


def _entries(lexicon: Lexicon, pair: Pair, head: int) -> list[Sense]:
    """That of the word's sense or, if it has none, all that it could have."""
    if name := pair.target.sense_of(head):
        return [sense] if (sense := lexicon.get(name)) else []
    return lexicon.senses_of(pair.sentence, head)


def _likeliest(chances: Mapping[str, float]) -> str:
    return max(chances, key=chances.__getitem__)
