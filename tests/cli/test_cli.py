import json
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from g2g_core import Graph, read, write
from g2g_core.cli.main import main
from g2g_core.graphs.graph import find_cycle
from g2g_core.project.project import Project
from g2g_core.rounds.opinions import opinion_names
from tests.conftest import SMALL_OPTIONS
from tests.frames import clause, clauses, write_frames
from tests.predicates import as_source
from tests.samples import demo, without_graphs

ROOT = Path(__file__).parents[2]


@pytest.fixture
def g2g(tmp_path, monkeypatch, capsys, tiny_encoder):
    """Run a command in a folder that has source.conllu, parallel.conllu and gold.conllu. Gives what it printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("G2G_ENCODER", tiny_encoder)
    write(without_graphs(demo()[:80]), "source.conllu")
    write(demo()[:50], "parallel.conllu")
    write(demo()[50:80], "gold.conllu")

    def run(command, *more):
        monkeypatch.setattr(sys, "argv", ["g2g", *command.split(), *more])
        with pytest.raises(SystemExit) as stopped:
            main()
        assert not stopped.value.code, stopped.value.code
        return capsys.readouterr().out

    return run


def test_init_train_export_score(g2g):
    g2g("init corpus source.conllu --parallel parallel.conllu --guideline sdg", *SMALL_OPTIONS)
    assert "Round 1: trained on 40 sentences and converted 30." in g2g("train corpus")
    g2g("export corpus -o out.conllu")
    figures = json.loads(g2g("score gold.conllu out.conllu --no-root --json"))
    assert list(figures) == ["up", "ur", "uf", "lp", "lr", "lf"]
    assert 55 < figures["lf"] < 100


def test_convert_keeps_the_parallel_set_and_a_saved_converter_repeats_it(g2g):
    g2g("convert source.conllu --parallel parallel.conllu -o out.conllu --seed 3 --save saved", *SMALL_OPTIONS)
    converted = read("out.conllu")
    assert converted[:50] == demo()[:50]
    assert without_graphs(converted) == read("source.conllu")
    g2g("convert gold.conllu --converter saved -o again.conllu")
    assert read("again.conllu") == converted[50:]

    write([one.with_comment("g2g_status", "accepted") for one in demo()[50:80]], "export.conllu")
    g2g("convert export.conllu --converter saved -o again.conllu")
    assert {one.comment("g2g_status") for one in read("again.conllu")} == {"unreviewed"}

    Path("words.lex").write_text("lemma\nthe\na\n")
    Path("rules.grs").write_text(
        'rule small (words from "words.lex") { pattern { e: H -> W; W [lemma=words.lemma] } commands { e.1 = QUAN } }'
    )
    g2g("convert gold.conllu --converter saved -o ruled.conllu --rules rules.grs")
    for ruled, plain in zip(read("ruled.conllu"), converted[50:], strict=True):
        articles = [node for node, word in enumerate(plain.words, 1) if word.lemma in ("the", "a")]
        arcs = (arc._replace(label="QUAN") if arc.head and arc.dependent in articles else arc for arc in plain.graph)
        assert ruled.graph == Graph.of(arcs)
    assert read("ruled.conllu") != converted[50:]

    g2g("init corpus source.conllu --parallel parallel.conllu --guideline sdg")
    assert "Precision 0%" in g2g("rules corpus rules.grs --dry-run") and g2g("rules corpus") == ""
    assert "The project has the rules of rules.grs." in g2g("rules corpus rules.grs --yes")
    assert g2g("rules corpus").endswith("#BEGIN words\nlemma\nthe\na\n#END\n")


def test_init_begins_a_new_scheme(g2g):
    g2g("init blank source.conllu --new-scheme no-labels --target-layer tree --start empty")
    g2g("init copied source.conllu --new-scheme source-labels")
    for name in ("blank", "copied"):
        g2g(f"export {name} -o {name}.conllu")
    assert not any(one.tree or one.graph for one in read("blank.conllu"))
    assert [one.graph for one in read("copied.conllu")] == [one.tree for one in demo()[:80]]


def test_a_tree_target_replaces_the_tree(g2g):
    def chain(sentence):
        return replace(sentence, tree=Graph.of((arc.dependent - 1, arc.dependent, "next") for arc in sentence.tree))

    write(map(chain, without_graphs(demo()[:50])), "chains.conllu")
    g2g("convert source.conllu --parallel chains.conllu -o out.conllu --method dft", *SMALL_OPTIONS)
    for sentence in read("out.conllu"):
        heads = [arc.head for arc in sentence.tree]
        assert (len(heads), heads.count(0), find_cycle([0, *heads])) == (len(sentence.words), 1, [])
        assert {arc.label for arc in sentence.tree} == {"next"} and not sentence.graph


def test_experiment_writes_its_tables(g2g):
    printed = g2g(
        "experiment source.conllu --gold parallel.conllu --folds 2 --sizes 10,25,900 --methods ls+gglt -o out",
        *SMALL_OPTIONS,
    )
    results = json.loads(Path("out/results.json").read_text("utf-8"))
    assert [row["method"] for row in results["rows"]] == ["Copy the source", "Switched labels", "LS", "GGLT", "LS+GGLT"]
    assert all(row["lf_interval"][0] <= row["figures"]["lf"] <= row["lf_interval"][1] for row in results["rows"])
    assert ({row["parallel"] for row in results["curve"]}, results["sizes_left_out"]) == ({10, 25}, [900])
    assert results["test_sentences"] == 50
    assert results["rows"][0]["figures"] == results["similarity"]["figures"]
    assert printed.strip() == Path("out/results.md").read_text("utf-8").strip()
    assert "LF by size" in Path("out/results.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("init new broken.conllu", "broken.conllu, line 4: HEAD is “99”"),
        ("init new source.conllu --guideline none.toml", "none.toml: no such guideline"),
        ("score gold.conllu missing.conllu", "missing.conllu: cannot be read"),
        ("score gold.conllu source.conllu --layer graph", "DEPS is empty"),
        ("export new -o out.conllu", "new is not a project"),
        ("convert source.conllu --parallel broken.conllu -o out.conllu", "broken.conllu, line 4"),
        ("convert source.conllu --parallel parallel.conllu -o new/out.conllu", "cannot be written"),
    ],
)
def test_bad_input_gives_a_message_and_no_traceback(g2g, command, message):
    Path("broken.conllu").write_text(
        Path("parallel.conllu").read_text("utf-8").replace("\t3\tdet", "\t99\tdet", 1), "utf-8"
    )
    done = subprocess.run([sys.executable, "-m", "g2g_core.cli", *command.split()], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "")
    assert message in done.stderr and "Traceback" not in done.stderr
    assert not Path("new").exists() and not Path("out.conllu").exists()


def test_the_command_line_starts_without_torch():
    check = "import sys, g2g_core.cli.main; print({'torch', 'streamlit'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "set()"


def test_the_python_example_in_the_docs_runs(g2g, monkeypatch, capsys):
    from g2g_core.models.config import RECIPES, Recipe
    from tests.conftest import SMALL

    monkeypatch.setitem(RECIPES, "fast", Recipe(**SMALL))
    for block in re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text("utf-8"), re.DOTALL):
        exec(block, {})
    assert 55 < float(capsys.readouterr().out.split()[0]) < 100


def test_agree_vote_and_opinion(g2g):
    relabelled = [
        replace(one, graph=Graph.of(arc._replace(label=arc.label.replace("EXP", "AGT")) for arc in one.graph))
        for one in demo()[:50]
    ]
    write(relabelled, "other.conllu")
    figures = json.loads(g2g("agree parallel.conllu other.conllu --json"))
    assert 0.9 < figures["alpha_plain"] < 1 and {"alpha_diff", "alpha_norm"} < set(figures)
    assert (figures["labels"]["EXP"]["f1"], figures["labels"]["PAT"]["cohen_kappa"]) == (0, 1)
    assert json.loads(g2g("agree parallel.conllu other.conllu --layer tree --json"))["las"] == 100
    assert "Cohen's κ" in g2g("agree parallel.conllu other.conllu")
    g2g("vote parallel.conllu other.conllu --weights 1,2 -o voted.conllu")
    assert read("voted.conllu") == relabelled
    g2g("init corpus source.conllu --parallel parallel.conllu")
    g2g("opinion corpus theirs gold.conllu")
    assert opinion_names(Project(Path("corpus"))) == ["theirs"]


def test_convert_takes_a_lexicon_and_writes_senses(g2g):
    write(clauses(), "roles.conllu")
    write([as_source(one) for one in (clause("climb"), *clauses())], "plain.conllu")
    write_frames(Path("frames"))
    g2g("convert plain.conllu --parallel roles.conllu --lexicon frames --method linear -o out.conllu")
    assert read("out.conllu")[0].words[1].misc == "Sense=climb.05"
