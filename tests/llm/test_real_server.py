import os
import subprocess
import sys
from pathlib import Path

import pytest

from g2g_core.llm import asking
from g2g_core.llm.answers import models_of
from g2g_core.llm.prompts import Style
from g2g_core.llm.questions import Wording
from tests.llm.conftest import ask
from tests.programs import free_port, wait_for
from tests.samples import entry_of

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture
def small_model():
    """The address of `transformers serve`. The model is downloaded on first use."""
    port, program = free_port(), Path(sys.executable).with_name("transformers")
    options = ["--host", "127.0.0.1", "--port", str(port), "--device", "cpu", "--dtype", "float32"]
    with subprocess.Popen([program, "serve", *options], env=os.environ | {"OMP_NUM_THREADS": "1"}) as process:
        try:
            wait_for(process, port)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.terminate()


def test_a_small_model_fails_its_trial_and_changes_nothing(ready, small_model, new_round, monkeypatch):
    # Short requests and replies, since it runs on one core.
    bare = ready.guideline.changed(labels=[{"name": one.name} for one in ready.guideline.labels], description="")
    usual = Wording.of
    monkeypatch.setattr(
        Wording, "of", lambda *args, **more: Wording(bare, usual(*args, **more).examples, Style(0.9, 1, 0))
    )
    monkeypatch.setattr(asking, "_FIRST_QUESTIONS", 1)
    monkeypatch.setattr(asking, "_MOST_USELESS", 1)
    monkeypatch.setattr(asking, "_ROOM", 24)
    said = ask(ready, small_model, name=MODEL)
    [standing] = models_of(ready)
    assert "did not pass its trial" in said and "at most" not in said and standing.model.tokens > 500
    report = new_round(ready)
    assert not report.opinions and not report.silver
    assert not any(made_by.name for number in range(51, 101) for made_by in entry_of(ready, number).provenance)
