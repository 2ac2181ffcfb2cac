from dataclasses import replace

import pytest

from g2g_core.edits.bulk import carry_out
from g2g_core.edits.undo import plan_undo
from g2g_core.evaluation.overview import standing, who_made
from g2g_core.exchange.parallel_sets import Corpus, parallel_set_change, plan_parallel
from g2g_core.graphs.errors import G2GError
from g2g_core.graphs.graph import Graph
from g2g_core.project.backups import faults
from g2g_core.project.people import Person
from g2g_core.project.round_record import Request
from g2g_core.rounds.inputs import read_inputs
from tests.exchange.colleagues import changed, sent
from tests.samples import demo, entry_of, submit


def planned(project, read, **options):
    return plan_parallel(project, Corpus.of(project), read, **options)


def graphs(project):
    return [(entry.pair, entry.stored.status, entry.provenance) for entry in Corpus.of(project).entries]


@pytest.mark.both_databases
def test_a_later_parallel_set_is_learned_spares_peoples_work_and_is_undone(project):
    submit(project, 55, own := changed(demo()[54].graph))
    before, read = graphs(project), list(demo()[45:60] + demo()[200:203])
    read[0] = replace(read[0], graph=changed(read[0].graph, "NEW"))
    last_word = len(read[6].words)
    read[6] = replace(read[6], graph=Graph.of(arc for arc in read[6].graph if arc.dependent != last_word))
    plan = planned(project, read)
    assert graphs(project) == before and not project.guideline.allows("NEW")
    assert carry_out(project, parallel_set_change(project, plan)).startswith(
        "Given to sentences of the corpus: 9. As examples outside the corpus: 3. As drafts: 1. "
        "In the project already: 4. Not taken, since people have worked or are working there: 1."
    )
    assert (entry_of(project, 55).pair.target, entry_of(project, 52).stored.status) == (own, "draft")
    assert entry_of(project, 46).pair.target == read[0].graph and project.guideline.allows("NEW")
    assert who_made(project)["Given with the parallel set"] == 58 and standing(project).new_accepted == 62
    data = read_inputs(project, Request(), lambda *_: None).data
    learned = {entry.pair.sentence.id: entry.pair.target for entry in (*data.training, *data.held_out)}
    assert all(learned[one.id] == one.graph for one in demo()[55:60] + demo()[200:203]) and read[6].id not in learned
    assert len(sent(project)) == 100 and not planned(project, read).size

    carry_out(project, plan_undo(project)[1])
    assert graphs(project) == before and len(project.parallel_set()) == 51
    assert planned(project, read).size == plan.size and list(faults(project)) == []


def test_what_must_not_become_gold_is_refused(project):
    exported = sent(project)
    with pytest.raises(G2GError, match="nobody has accepted them"):
        planned(project, exported[50:])
    plan = planned(project, exported)
    assert not plan.size and plan.notes[0].endswith("nobody has accepted them: 50.")
    with pytest.raises(G2GError, match="Only a lead"):
        planned(project.acting_as(Person("judge", "adjudicator")), demo()[50:60])
    two_tops = replace(demo()[60], graph=Graph.of([*demo()[60].graph, (0, 1, "ROOT"), (0, 2, "ROOT")]))
    with pytest.raises(G2GError, match="breaks the guideline"):
        planned(project, [two_tops])
    plan = planned(project, demo()[50:60])
    submit(project, 55)
    with pytest.raises(G2GError, match="changed since the preview"):
        carry_out(project, parallel_set_change(project, plan))
    assert len(project.parallel_set()) == 51
