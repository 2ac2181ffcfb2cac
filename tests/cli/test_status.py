import json

from g2g_core.cli.status import status
from g2g_core.evaluation.overview import quality
from tests.samples import submit


def told(project, capsys):
    status(project.folder)
    text = capsys.readouterr().out
    status(project.folder, as_json=True)
    return text, json.loads(capsys.readouterr().out)


def test_before_any_round(project, capsys):
    before = told(project, capsys)[1]["counts"]
    submit(project, 70)
    text, found = told(project, capsys)
    assert found["counts"] == {"accepted": before["accepted"] + 1, "unreviewed": before["unreviewed"] - 1}
    assert (found["round"], found["last_round"], found["estimate"]) == (0, None, None)
    assert "Last round: none yet" in text and "Not known yet" in text and f"g2g serve {project.folder}" in text


def test_after_a_round(trained, capsys):
    text, found = told(trained, capsys)
    assert found["last_round"] == {"number": 1, "state": "published"} and found["sentences"] == 100
    assert found["estimate"]["lf"] == quality(trained).lf and f"{found['estimate']['lf']:.1f} (" in text
    assert f"Most disputed arcs: {next(iter(found['disputed']))} " in text
