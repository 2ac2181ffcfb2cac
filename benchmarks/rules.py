"""On all of EWT: a rule's preview against a search, a round with 50 rules against none, a rename against an export."""

import gc
import shutil
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from benchmarks.common import Ewt, arguments, g2g
from g2g_core import Sentence, write
from g2g_core.edits.rule_previews import outcomes, preview
from g2g_core.patterns.rules import parse_rule
from g2g_core.project.project import Project
from g2g_core.search.hits import search
from g2g_core.search.view import CorpusView

LABELS = ("nsubj", "obj", "obl", "nmod", "amod", "advmod", "compound", "conj", "xcomp", "advcl")
LISTED_LEMMAS = 200
# A pattern and its commands, for each of those labels. They are meant to give work, not to be right.
KINDS = {
    "relabel": ("pattern { H -[source:LABEL]-> W; e: H -> W; H [upos=VERB]; W << H }", "e.2 = before"),
    "listed": ("pattern { e: H -[1=LABEL]-> W; W [lemma=words.lemma] }", "e.deep = listed"),
    "share": ("pattern { H -[source:LABEL]-> W; H -[source:conj]-> C } without { C -> W }", "add_edge C -[LABEL]-> W"),
    "lift": (
        "pattern { T -[source:ccomp]-> H; e: H -[LABEL]-> W; H.upos = W.upos }",
        "del_edge e; add_edge T -[dep]-> W",
    ),
    "shift": ('pattern { H -[source:LABEL]-> W; W [form=re".*ing"] } with { W -> D }', "shift_out W =[advmod]=> H"),
}


def rules(corpus: Sequence[Sentence], labels: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each as a rule, and as a search."""
    counts = Counter(word.lemma for sentence in corpus for word in sentence.words if word.upos in ("NOUN", "ADJ"))
    lemmas = "\n".join(lemma for lemma, _ in counts.most_common(LISTED_LEMMAS) if lemma.isalpha())
    for label in labels:
        for kind, (pattern, commands) in KINDS.items():
            words = f"\n#BEGIN words\nlemma\n{lemmas}\n#END" if kind == "listed" else ""
            rule = f"rule {kind}_LABEL {{ {pattern} commands {{ {commands} }} }}"
            yield rule.replace("LABEL", label) + words, pattern.replace("LABEL", label) + words


def seconds(work: Callable[[], object]) -> float:
    """Of CPU time, as are all times here."""
    gc.collect()
    start = time.process_time()
    work()
    return time.process_time() - start


def compare_previews(project: Project, corpus: Sequence[Sentence]) -> None:
    entries, guideline = CorpusView(project).entries(), project.guideline
    for text, pattern in rules(corpus, LABELS[:2]):
        rule = parse_rule(text)
        searching = min(seconds(partial(search, entries, pattern)) for _ in range(3))
        previewing = min(seconds(partial(preview, rule, (), entries, guideline)) for _ in range(3))
        matches = preview(rule, (), entries, guideline).matches
        print(f"{rule.name}: {matches:,} matches; search {searching:.2f} s; preview × {previewing / searching:.2f}")


def compare_rounds(folder: Path, corpus: Sequence[Sentence], work: Path) -> None:
    """A round ends when the server has read its graphs, which is where rules run."""
    g2g("train", folder, home=work)
    (work / "fifty.grs").write_text("\n".join(text for text, _ in rules(corpus, LABELS)), "utf-8")
    totals: list[float] = []
    for name in ("without rules", "with 50 rules"):
        shutil.rmtree(work / name, ignore_errors=True)
        copy = shutil.copytree(folder, work / name, symlinks=True)
        if totals:
            print(f"g2g rules: {g2g('rules', copy, work / 'fifty.grs', '--yes', home=work).cpu_seconds:.1f} s")
        view = CorpusView(Project(copy))
        list(view.entries())  # they are read only when asked for
        training, reading = g2g("train", copy, home=work).cpu_seconds, seconds(partial(list, view.entries()))
        made = sum(outcome.made for outcome in outcomes(view.project.rules.rules, view.entries()).values())
        totals.append(training + reading)
        print(f"{name}: a warm round {training:.1f} s, reading its graphs {reading:.1f} s; rules made {made:,} arcs")
    print(f"50 rules add {totals[1] / totals[0] - 1:.0%}")


def compare_renames(folder: Path, work: Path) -> None:
    """Whole commands, on a project with a round. The commonest label gives the most work."""
    if not Project(folder).model_folder(1).exists():
        g2g("train", folder, home=work)
    g2g("export", folder, "-o", work / "before.conllu", home=work)  # the first one also records what it gives out
    for old, new in (("punct", "PUNCT"), ("obl", "OBL"), ("nsubj", "obj")):
        renaming = g2g("relabel", folder, old, new, home=work).cpu_seconds
        undoing = g2g("undo", folder, "--yes", home=work).cpu_seconds
        exporting = g2g("export", folder, "-o", work / "after.conllu", home=work).cpu_seconds
        if (work / "after.conllu").read_bytes() != (work / "before.conllu").read_bytes():
            raise SystemExit(f"Undoing {old} → {new} did not give the same export.")
        ratios = f"relabel × {renaming / exporting:.2f}; undo × {undoing / exporting:.2f}"
        print(f"{old} → {new}: export {exporting:.1f} s; {ratios}")


def main() -> None:
    options = arguments(__doc__, ["preview", "round", "rename"])
    work: Path = options.work
    gc.set_threshold(100_000, 20, 100)  # as in the server
    ewt, folder = Ewt(options.data), work / "rules"
    write(ewt.source, work / "source.conllu")
    write(ewt.split("parallel"), work / "parallel.conllu")
    shutil.rmtree(folder, ignore_errors=True)
    g2g("init", folder, work / "source.conllu", "--parallel", work / "parallel.conllu", "--guideline", "eud", home=work)
    (work / "vectors").mkdir(exist_ok=True)
    (folder / "vectors").symlink_to((work / "vectors").resolve())
    if "preview" in options.only:
        compare_previews(Project(folder), ewt.source)
    if "round" in options.only:
        compare_rounds(folder, ewt.source, work)
    if "rename" in options.only:
        compare_renames(folder, work)


if __name__ == "__main__":
    main()
