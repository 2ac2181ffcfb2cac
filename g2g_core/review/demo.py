"""Where Review opens in the demo, so that a newcomer's first sentence is an easy one."""

from g2g_core.active.rivals import analysis_of
from g2g_core.formats import files
from g2g_core.graphs.graph import Graph, changed_nodes
from g2g_core.project.paths import DEMO_CORPUS, demo_folder
from g2g_core.project.project import Project
from g2g_core.review.cards import cards
from g2g_core.store import revisions

_SHORT = range(5, 11)  # words


def demo_opening(project: Project) -> int | None:
    """Until someone has worked in the demo: a short sentence with one wrong word, marked, whose analysis is on offer.

    The bundled graphs only pick the sentence. They do not enter the project.
    """
    with project.database.reading() as transaction:
        if project.folder != demo_folder() or revisions.activity(transaction):
            return None
    right = {number: one for number, one in enumerate(files.read(DEMO_CORPUS), 1) if len(one.words) in _SHORT}
    found = []
    for card in cards(project, right):
        wrong = changed_nodes(Graph.of(card.document.target), right[card.id].graph)
        if card.status == "unreviewed" and card.doubtful and wrong == {word := card.doubtful[0]}:
            wanted = analysis_of(right[card.id].graph.incoming()[word])
            if any(rival.arcs == wanted for rival in card.rivals.get(word, [])[:3]):
                found.append((card.likely_wrong != [word], len(card.doubtful), len(card.document.nodes), card.id))
    return min(found)[-1] if found else None
