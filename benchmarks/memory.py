"""Peak memory on ten times EWT against once, and the wait for a selective search in a new process."""

import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks.common import Cost, Ewt, arguments, g2g, measured
from g2g_core import Graph, Sentence, Word, write
from g2g_core.formats.files import Reader

_OPENING = """import sys, pathlib
from g2g_core.search.hits import Filters
from g2g_core.search.view import CorpusView
from g2g_core.project.project import Project
view = CorpusView(Project(pathlib.Path(sys.argv[1])))
"""
# What these pages do.
_PAGES = {
    "search": """view.inventory()
assert view.find(Filters(), "pattern { V [lemma=promise]; V -[nsubj]-> S }")""",
    "agreement": """from g2g_core.evaluation.project_agreement import AgreementView
assert AgreementView(view).current()""",
    "audit": """from g2g_core.review.audits import close_audit, start_audit
start_audit(view.project, 100)
close_audit(view.project)""",
    "rewrite": """from g2g_core.patterns.rewrite import Rewrite
from g2g_core.edits.bulk import carry_out
from g2g_core.edits.rewrites import plan_rewrite
hits = view.find(Filters(), text := "pattern { H -[source:punct]-> W }")
print(carry_out(view.project, plan_rewrite(view.project, hits, text, Rewrite("relabel", "H", "W", "dep"))[1]))""",
    "groups": """from g2g_core.patterns.pattern import parse_pattern
from g2g_core.search.groups import Ends, grouped
hits, pattern = view.find(Filters(), text := "pattern { H -[source:punct]-> W }"), parse_pattern(text)
assert grouped(view.project, hits, pattern, Ends.of(pattern), ["Label"])[0]""",
}
_RULE = "rule owners { pattern { H -[source:nmod:poss]-> W; e: H -> W } commands { e.label = det } }"
# In this order, since each leaves the project as the next one needs it.
STEPS = ["init", "round", "search", "export", "agreement", "audit", "rules", "release", "groups", "score", "opinion"]
STEPS += ["rewrite", "import", "sync", "relabel", "new-release", "undo", "add"]


def corrected(sentences: Iterable[Sentence], label: str) -> Iterator[Sentence]:
    """Every third, with this label on its first word."""
    for at, one in enumerate(sentences):
        arcs = (arc._replace(label=label) if arc.dependent == 1 and arc.head else arc for arc in one.graph)
        yield one if at % 3 else replace(one, graph=Graph.of(arcs))


def reworded(sentence: Sentence) -> Sentence:
    return replace(sentence, words=(Word("So", *sentence.words[0][1:]), *sentence.words[1:]))


def sync(folder: Path) -> Cost:
    """The second, after a colleague's commit."""
    work, copy = folder.parent, folder.parent / "copy"
    shutil.rmtree(copy, ignore_errors=True)
    subprocess.run(["git", "init", "--quiet", copy], check=True)
    g2g("sync", folder, copy, home=work)
    for path in copy.glob("*.conllu"):
        write(corrected(Reader().stream(path), "vocative"), path)
    subprocess.run(
        ["git", "-c", "user.name=Colleague", "-c", "user.email=", "commit", "-qam", "Correct"], cwd=copy, check=True
    )
    return g2g("sync", folder, copy, home=work)


def words_for(step: str, folder: Path, ewt: Ewt, times: int) -> list[object]:
    """Of its command. The files that they name are written first."""
    work = folder.parent
    source, exported = work / f"source-{times}" / "repeated.conllu", work / f"exported-{times}.conllu"
    source.parent.mkdir(exist_ok=True)
    if step == "init":
        write(ewt.repeated(times), source)
        write(ewt.split("parallel"), work / "parallel.conllu")
        shutil.rmtree(folder, ignore_errors=True)
    elif step == "rules":
        (work / "owners.grs").write_text(_RULE, "utf-8")
    elif step in ("import", "score"):
        g2g("export", folder, "-o", exported, home=work)
        write(corrected(Reader().stream(exported), "discourse"), work / "corrected.conllu")
    elif step == "add":
        write((one.with_comment("sent_id", f"new-{one.id}") for one in ewt.repeated(times)), work / "more.conllu")
    elif step == "new-release":
        write(map(reworded, ewt.repeated(times)), source)
    commands: dict[str, list[object]] = {
        "init": ["init", folder, source, "--parallel", work / "parallel.conllu"],
        "export": ["export", folder, "-o", exported],
        "rules": ["rules", folder, work / "owners.grs", "--dry-run"],
        "release": ["release", folder, "-o", work / "release"],
        "score": ["score", exported, work / "corrected.conllu"],
        "opinion": ["opinion", folder, "other", exported],
        "import": ["import", folder, work / "corrected.conllu", "--as", "Colleague", "--yes"],
        "relabel": ["relabel", folder, "punct", "stop", "--yes"],
        "add": ["add", folder, work / "more.conllu"],
        "new-release": ["add", folder, source, "--new-release", "--yes"],
        "undo": ["undo", folder, "--yes"],
    }
    return commands[step]


def run(step: str, folder: Path, ewt: Ewt, times: int) -> Cost:
    work = folder.parent
    if step == "round":
        if not (folder / "vectors").exists():
            (work / "vectors").mkdir(exist_ok=True)
            (folder / "vectors").symlink_to((work / "vectors").resolve())
        return g2g("train", folder, home=work)
    if step in _PAGES:
        return measured([sys.executable, "-c", _OPENING + _PAGES[step], str(folder)], work)
    return sync(folder) if step == "sync" else g2g(*words_for(step, folder, ewt, times), home=work)


def main() -> None:
    options = arguments(__doc__, STEPS)
    ewt = Ewt(options.data)
    for step in options.only:
        once, tenfold = (run(step, options.work / f"times-{times}", ewt, times) for times in (1, 10))
        memory = f"{once.gigabytes:.2f} and {tenfold.gigabytes:.2f} GB ({tenfold.gigabytes / once.gigabytes:.2f} times)"
        print(f"{step}: {memory}; {once.seconds:.1f} and {tenfold.seconds:.1f} s", flush=True)


if __name__ == "__main__":
    main()
