"""What the saved rules do to the corpus as it stands."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain

from g2g_core.formats.scratch import Spool, overflowing
from g2g_core.patterns.rules import Rule
from g2g_core.workflow.corpus.narrowing import where_rules_may_match
from g2g_core.workflow.corpus.rules.precision import Place
from g2g_core.workflow.corpus.rules.previewing import place_of
from g2g_core.workflow.project.project import Entry


@dataclass
class Outcome:
    """Of one rule. What a later rule or a person has overruled does not count."""

    made: int = 0  # arcs
    deleted: int = 0  # with no new arc on the same word in their place
    words: dict[int, list[int]] = field(default_factory=dict)  # of those arcs, by sentence: dependents, then heads
    left_out: Spool[Place] = field(default_factory=overflowing)


def outcomes(rules: Iterable[Rule], entries: Sequence[Entry]) -> Mapping[str, Outcome]:
    """By the rule's name, any name at all. `rules` are those that the entries are under."""
    found = defaultdict[str, Outcome](Outcome)
    for entry in where_rules_may_match(entries, (rule for rule in rules if rule.is_on)):
        if not (ruled := entry.ruled):
            continue
        for obstacle in ruled.obstacles:
            found[obstacle.rule].left_out.append(place_of(entry, obstacle))
        if ruled.steps:
            fixed, places = entry.fixed_words, defaultdict[str, list[tuple[int, int]]](list)
            for arcs, is_made in ((ruled.arcs(), True), (ruled.removals(), False)):
                for (head, word, _), name in arcs.items():
                    if word not in fixed:
                        found[name].made += is_made
                        found[name].deleted += not is_made
                        places[name].append((word, head))
            for name, ends in places.items():
                found[name].words[entry.id] = list(dict.fromkeys(filter(None, chain(*zip(*sorted(ends), strict=True)))))
    return found
