"""What a release says about itself: its parts, its labels, and what is wrong with it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from g2g_core.formats.spreadsheet import to_csv
from g2g_core.graphs.constraints import Checker
from g2g_core.graphs.guideline import Guideline
from g2g_core.graphs.validation import violations
from g2g_core.workflow.exchange.release.splitting import Split
from g2g_core.workflow.project.project import Entry, Project
from g2g_core.workflow.reports.data_sheet import escaped

Parts = Mapping[str, Iterable[Entry]]  # each can be gone through again
Findings = dict[str, list[str]]  # by check
_FAULTS = "Faults against the guideline's labels and shape"
_ABOUT = {
    "guideline.html": "The guideline, with examples from the corpus.",
    "guideline.toml": "The same, for `g2g init --guideline`.",
    "rules.grs": "The rules that run on the model's graphs, for `g2g rules`.",
    "label-statistics.csv": "Each label's arcs: in each part, and by who made them.",
    "data-sheet.md": "Who made the graphs, and the audit's estimate of their quality.",
    "validation.md": "What was checked automatically, and what that found.",
    "SHA256SUMS": "Checksums, for `sha256sum -c SHA256SUMS`.",
}


def _table(heading: str, alignment: str, rows: Iterable[Iterable[object]]) -> str:
    cells = (" | ".join(f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in row) for row in rows)
    return "\n".join([heading, alignment, *(f"| {line} |" for line in cells)])


def readme(project: Project, split: Split, parts: Parts, names: Mapping[str, str]) -> str:
    """`names` has the file of each part that is not empty."""
    rows = [
        (name, *map(sum, zip(*((1, len(one.pair.sentence.words), one.accepted) for one in parts[part]), strict=True)))
        for part, name in names.items()
    ]
    column = "DEPS" if project.layers.target == "graph" else "HEAD and DEPREL"
    lines = [
        f"# {escaped(project.name)}",
        escaped(project.description),
        _table("| file | sentences | words | sentences given or accepted |", "|---|--:|--:|--:|", rows),
        " ".join([*split.how, *(f"Nothing is left for {part}." for part, own in split.parts.items() if not own)]),
        f"The annotation is in {column}. Each sentence's `g2g_status` comment says whether it is accepted. Nobody has "
        "checked the others whole, in dev and test as in train, and the model that made them may have learnt from "
        "accepted sentences of any part.",
        _table("| file | what it is |", "|---|---|", _ABOUT.items()),
    ]
    return "\n\n".join(filter(None, lines)) + "\n"


def label_statistics(guideline: Guideline, parts: Parts) -> bytes:
    counts = defaultdict[str, Counter[str]](Counter, {name: Counter() for name in guideline.names})
    for part, entries in parts.items():
        for entry in entries:
            makers = entry.makers
            for _, word, label in entry.pair.target:
                maker = makers[word - 1]
                is_seen = maker.is_gold and not maker.rewritten
                made = "not checked" if not is_seen else "given" if maker.kind == "given file" else "checked by people"
                counts[label].update(("arcs", part, made))
    columns = "arcs", *parts, "checked by people", "given", "not checked"
    ordered = sorted(counts, key=lambda label: (-counts[label]["arcs"], label))
    return to_csv([{"label": label, **{name: counts[label][name] for name in columns}} for label in ordered])


def validated(guideline: Guideline, parts: Parts) -> Findings:
    checker = Checker(one for one in guideline.constraints if one.state == "confirmed")
    faults, exceptions, empty, disputed, flagged, repeated = (list[str]() for _ in range(6))
    names, first = list[tuple[str, str]](), dict[int, tuple[str, str]]()
    documents = defaultdict[str, dict[str, None]](dict)
    for part, entries in parts.items():
        for entry in entries:
            at, stored, sentence = f"{entry.name} ({part})", entry.stored, entry.pair.sentence
            faults += [f"{at}: {one.reason}" for one in violations(entry.pair, guideline)]
            exceptions += [f"{at}: {one.constraint.wording}" for one in checker.breaches(entry.pair)]
            empty += [at] * (not entry.pair.target)
            disputed += [at] * (stored.status == "conflict")
            flagged += [at] * stored.flagged
            names += [(stored.name, at)] * bool(stored.name)
            like, where = first.setdefault(hash(sentence.forms), (at, part))
            repeated += [f"{at}: like {like}"] * (where != part)
            if document := sentence.comment("newdoc id"):
                documents[document][part] = None
    ids = Counter(name for name, _ in names)
    return {
        _FAULTS: faults,
        "Exceptions to its confirmed constraints": exceptions,
        "Sentences with no arcs": empty,
        "Sentences that wait for an adjudicator": disputed,
        "Flagged sentences": flagged,
        "Sentences that share their id in the source": [at for name, at in names if ids[name] > 1],
        "Dev and test sentences whose words are also in an earlier part": repeated,
        "Documents in several parts": [f"{name} ({', '.join(own)})" for name, own in documents.items() if len(own) > 1],
    }


def warnings(findings: Findings) -> list[str]:
    found = [f"{check.lower()}: {len(places):,}" for check, places in findings.items() if places]
    return [f"validation.md lists {'; '.join(found)}."] if found else []


def validation_report(findings: Findings, sentences: int) -> str:
    lines = [
        "# Validation",
        f"These checks ran on all {sentences:,} sentences. They are about form, and do not say that a graph is right. "
        "The UD validator was not run.",
        _table("| check | found |", "|---|--:|", ((check, len(places)) for check, places in findings.items())),
    ]
    for check, places in findings.items():
        lines += [f"## {check}", "\n".join(f"- {escaped(place)}" for place in places)] if places else []
    return "\n\n".join(lines) + "\n"
