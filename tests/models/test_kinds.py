from types import SimpleNamespace

from g2g_core.conversion.guidelines import load_guideline
from g2g_core.models.converter_folder import load_committee, save_committee
from g2g_core.models.kinds import KINDS, make_settings
from g2g_core.models.training import train_committee
from tests.samples import TO_GRAPH, demo_pairs


def test_a_kind_that_joins_the_list_is_trained_weighed_saved_and_loaded(tmp_path, monkeypatch):
    needs = dict.fromkeys(["is_neural", "reads_corpus", "needs_fine_tuning"], False)
    new = SimpleNamespace(name="NEW", about="", train=KINDS["LINEAR"].train, load=KINDS["LINEAR"].load, **needs)
    monkeypatch.setitem(KINDS, new.name, new)
    settings, test = make_settings(method="linear+new"), demo_pairs(430)
    committee = train_committee(
        demo_pairs(0, 60), (), guideline=load_guideline("sdg"), settings=settings, cache=tmp_path
    )
    predictions = list(committee.predict(test))
    assert committee.weights.fitted_on and list(predictions[0].members) == ["LINEAR", "NEW"]
    save_committee(committee, TO_GRAPH, tmp_path / "saved")
    assert list(load_committee(tmp_path / "saved", None)[0].predict(test)) == predictions
