import shutil

import pytest

from g2g_core.conversion.source_graphs import from_words_alone
from g2g_core.exchange.data_sheet import data_sheet
from g2g_core.graphs.errors import G2GError
from g2g_core.project.people import Person
from g2g_core.project.round_record import Request
from g2g_core.rounds.rollback import use_round
from g2g_core.rounds.schedule import corpus_language, reserve_round, retune
from g2g_core.rounds.steps import run_round


def test_a_new_encoder_is_for_later_rounds_and_a_wrong_one_changes_nothing(trained, tiny_encoder, tmp_path):
    before = trained.settings
    other = shutil.copytree(tiny_encoder, tmp_path / "other-encoder")
    (shutil.copytree(other, tmp_path / "no-weights") / "model.safetensors").unlink()
    for name, cause in [(str(tmp_path / "no-weights"), "could not be downloaded or loaded"), (" ", "Give the encoder")]:
        with pytest.raises(G2GError, match=f"{cause}.* Nothing was changed"):
            retune(trained, encoder=name, preset="thorough")
    with pytest.raises(G2GError, match="Only a lead"):
        retune(trained.acting_as(Person("judge", "adjudicator")), encoder=str(other))
    assert trained.settings == before and corpus_language(trained).code == "en"

    assert "other-encoder and the preset fast. The next one trains from scratch" in retune(trained, encoder=str(other))
    assert "other-encoder" not in data_sheet(trained)
    report = run_round(trained, reserve_round(trained, Request(force=True)))
    assert (report.started_from, report.settings.encoder) == (None, str(other))
    assert len(list(trained.vector_cache.iterdir())) == 2 and "encoder other-encoder," in data_sheet(trained)
    use_round(trained, 1)
    assert "other-encoder" not in data_sheet(trained) and trained.settings.encoder == str(other)


def test_the_method_follows_the_preset_unless_the_project_has_its_own(project):
    before = project.settings
    running = reserve_round(project)
    assert f"Round {running.id} has started already" in retune(project, preset="paper")
    assert (project.settings.method, project.settings.recipe.fine_tune) == ("ls+gglt", True)
    retune(project, preset="fast")
    assert project.settings == before
    project.set_settings(from_words_alone(before))
    retune(project, preset="thorough")
    assert project.settings == from_words_alone(before).with_preset("thorough")
