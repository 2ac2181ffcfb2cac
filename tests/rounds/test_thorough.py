from g2g_core.graphs.constraints import Constraint
from g2g_core.models.biaffine import stages
from g2g_core.models.converter_folder import load_committee
from g2g_core.project.round_record import Request
from g2g_core.store import properties


def test_a_thorough_round_learns_from_the_corpus_and_quick_ones_go_on_from_it(trained, monkeypatch, new_round):
    guessed, fit = [], stages.fit

    def watched(parser, items, *arguments, **options):
        guessed.append({item.words for item in items if item.probability is not None})
        fit(parser, items, *arguments, **options)

    monkeypatch.setattr(stages, "fit", watched)
    chosen = [Constraint(kind="once", label="TIME"), Constraint(kind="sole", label="mDEPD", state="dropped")]
    with trained.database.writing() as transaction:
        properties.GUIDELINE.set(transaction, trained.guideline.changed(constraints=chosen))
    thorough = new_round(trained, Request(preset="thorough", force=True))
    quick = new_round(trained, Request(force=True))

    assert (thorough.settings.preset, thorough.started_from) == ("thorough", 1)
    assert (quick.settings.preset, quick.started_from) == ("fast", 2)
    assert [len(sentences) for sentences in guessed] == [0, 0, 50, 50, 50, 50]
    assert not guessed[-1] & {entry.pair.sentence.forms for entry in trained.parallel_set()}
    committee, _ = load_committee(trained.model_folder(3), trained.vector_cache)
    assert committee.is_distilled and committee.weights.fitted_on == len(quick.held_out)
    shown = {one.key: one for one in trained.guideline.constraints}
    assert [shown[one.key].state for one in chosen] == ["confirmed", "dropped"]
    assert shown["once", "TIME"].cases and shown["sole", "mPUNC"].state == "induced"
    assert committee.guideline.constraints == trained.guideline.constraints
