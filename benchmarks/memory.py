"""Peak memory on ten times EWT against once, and the wait for a selective search in a new process."""

import shutil
import sys
from pathlib import Path

from benchmarks.common import Cost, Ewt, arguments, g2g, measured
from g2g_core import write

_OPENING = """import sys, pathlib
from g2g_core.workflow.corpus.search import Filters
from g2g_core.workflow.corpus.view import CorpusView
from g2g_core.workflow.project.project import Project
view = CorpusView(Project(pathlib.Path(sys.argv[1])))
"""
# What these pages do.
_PAGES = {
    "search": """view.inventory()
assert view.find(Filters(), "pattern { V [lemma=promise]; V -[nsubj]-> S }")""",
    "agreement": """from g2g_core.workflow.reports.project_agreement import AgreementView
assert AgreementView(view).current()""",
    "audit": """from g2g_core.workflow.review.auditing import close_audit, start_audit
start_audit(view.project, 100)
close_audit(view.project)""",
}
_RULE = "rule owners { pattern { H -[source:nmod:poss]-> W; e: H -> W } commands { e.label = det } }"
STEPS = ["init", "round", "search", "export", "agreement", "audit", "rules", "release", "import", "relabel", "add"]


def run(step: str, folder: Path, ewt: Ewt, times: int) -> Cost:
    work = folder.parent
    if step == "init":
        write(ewt.repeated(times), work / "repeated.conllu")
        write(ewt.split("parallel"), work / "parallel.conllu")
        shutil.rmtree(folder, ignore_errors=True)
        return g2g("init", folder, work / "repeated.conllu", "--parallel", work / "parallel.conllu", home=work)
    if step == "round":
        if not (folder / "vectors").exists():
            (work / "vectors").mkdir(exist_ok=True)
            (folder / "vectors").symlink_to((work / "vectors").resolve())
        return g2g("train", folder, home=work)
    if step in _PAGES:
        return measured([sys.executable, "-c", _OPENING + _PAGES[step], str(folder)], work)
    (work / "owners.grs").write_text(_RULE, "utf-8")
    write(ewt.split("valid"), work / "corrected.conllu")
    write((one.with_comment("sent_id", f"new-{one.id}") for one in ewt.source[:500]), work / "more.conllu")
    words: dict[str, list[object]] = {
        "export": ["-o", work / "exported.conllu"],
        "rules": [work / "owners.grs", "--dry-run"],
        "release": ["-o", work / "release"],
        "import": [work / "corrected.conllu", "--as", "gold", "--yes"],
        "relabel": ["punct", "stop", "--yes"],
        "add": [work / "more.conllu"],
    }
    return g2g(step, folder, *words[step], home=work)


def main() -> None:
    options = arguments(__doc__, STEPS)
    ewt = Ewt(options.data)
    for step in options.only:
        once, tenfold = (run(step, options.work / f"times-{times}", ewt, times) for times in (1, 10))
        memory = f"{once.gigabytes:.2f} and {tenfold.gigabytes:.2f} GB ({tenfold.gigabytes / once.gigabytes:.2f} times)"
        print(f"{step}: {memory}; {once.seconds:.1f} and {tenfold.seconds:.1f} s", flush=True)


if __name__ == "__main__":
    main()
