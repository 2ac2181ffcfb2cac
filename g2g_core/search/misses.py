"""Why a search found nothing: a label of the other layer, in another case or renamed, or a filter."""

from collections.abc import Iterator

from g2g_core.patterns.pattern import parse_pattern
from g2g_core.search.hits import Filters
from g2g_core.search.view import CorpusView
from g2g_core.store.renames import RenameLog


def why_empty(corpus: CorpusView, filters: Filters, pattern: str) -> list[str]:
    causes = list(dict.fromkeys(_unknown_labels(corpus, filters, pattern)))
    has_filters = any(vars(filters).values())
    if not causes and pattern.strip() and has_filters and (found := corpus.find(Filters(), pattern)):
        return [f"The filters leave out all the sentences that match the structure: {len(found):,}."]
    return causes or ["No sentence has all that the search asks for."]


def _unknown_labels(corpus: CorpusView, filters: Filters, pattern: str) -> Iterator[str]:
    inventory, guideline = corpus.inventory(), corpus.project.guideline
    with corpus.project.database.reading() as transaction:
        renames = RenameLog(transaction)
    parsed = parse_pattern(pattern) if pattern.strip() else None
    edges = [edge for block in (parsed.wanted, *parsed.required) for edge in block.edges] if parsed else []
    asked = [(label, edge.in_source) for edge in edges for label in sorted(edge.labels.only or ())]
    for label, in_source in [*asked, *((label, False) for label in filters.labels)]:
        own, other = (inventory.target_labels, inventory.source_labels)[:: -1 if in_source else 1]
        if label in own:
            continue
        if not in_source and not guideline.allows(label) and (new := renames.successor(label)) != label:
            yield f"{label} is now called {new}."
        elif alike := [one for one in own if one.casefold() == label.casefold()]:
            yield f"No arc has the label {label}. Capitals count: did you mean {alike[0]}?"
        elif label in other and in_source:
            yield f"{label} is a label of the target, not of the source. Write -[{label}]->."
        elif label in other:
            yield f"{label} is a label of the source, not of the target. Write -[source:{label}]->."
        else:
            yield f"No arc of the {'source' if in_source else 'target'} has the label {label}."
    if (text := filters.text.strip()) in (*inventory.target_labels, *inventory.source_labels):
        yield f"{text} is a label, but was looked for in the text. Choose it as a label instead."
