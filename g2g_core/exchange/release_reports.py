"""What a release says about itself: its README, the statistics of its labels, and the validation report."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from importlib.metadata import version
from typing import NamedTuple

from g2g_core.exchange.data_sheet import escaped
from g2g_core.exchange.export import is_checked
from g2g_core.exchange.release_parts import UNCHECKED_TEST, Split
from g2g_core.formats.spreadsheet import to_csv
from g2g_core.graphs.constraints import Checker
from g2g_core.graphs.guideline import Guideline
from g2g_core.graphs.lexicon import Lexicon
from g2g_core.graphs.validation import violations
from g2g_core.project.layers import Entry
from g2g_core.project.project import Project
from g2g_core.store.properties import Publishing

Parts = Mapping[str, Iterable[Entry]]  # by file; each can be read more than once
Findings = dict[str, list[str]]  # for each check, the places where it failed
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


class Origin(NamedTuple):
    """What a release was made from, and on what terms it is given out."""

    checksums: Mapping[str, str]  # of each source file; empty where none was recorded
    publishing: Publishing


def readme(project: Project, origin: Origin, split: Split, parts: Parts, names: Mapping[str, str]) -> str:
    """`names` has the file of each part that is not empty."""
    licence, citation = origin.publishing.licence, origin.publishing.citation
    rows = [
        (
            name,
            *map(sum, zip(*((1, len(one.pair.sentence.words), is_checked(one)) for one in parts[part]), strict=True)),
        )
        for part, name in names.items()
    ]
    column = "DEPS" if project.layers.target == "graph" else "HEAD and DEPREL"
    column += f", with senses in MISC as `{project.layers.sense_key}`" * project.layers.senses
    lines = [
        f"# {escaped(project.name)}",
        escaped(project.description),
        _table("| file | sentences | words | sentences given or accepted |", "|---|--:|--:|--:|", rows),
        " ".join([*split.how, *(f"Nothing is left for {part}." for part, own in split.parts.items() if not own)]),
        f"The annotation is in {column}. Each sentence's `g2g_status` comment says whether it is accepted. Nobody has "
        "checked the others whole, and the model that made them may have learnt from accepted sentences of any part. "
        "A sentence keeps its part in every later release.",
        f"`{names.get(UNCHECKED_TEST)}` has the rest of the test part. Neither train nor score on it."
        * (UNCHECKED_TEST in names),
        _table("| file | what it is |", "|---|---|", _ABOUT.items()),
        "## Origin",
        f"Made with G2G Annotator {version('g2g-annotator')}, from these files, unpacked:",
        _table(
            "| source file | SHA-256 |",
            "|---|---|",
            ((escaped(name), checksum or "not recorded") for name, checksum in origin.checksums.items()),
        ),
        "## Licence",
        _verbatim(licence) or "None was given.",
        *(["## Citation", _verbatim(citation)] if citation else []),
    ]
    return "\n\n".join(filter(None, lines)) + "\n"


def _verbatim(text: str) -> str:
    """A block that Markdown shows as it stands, since a citation may be BibTeX."""
    return "\n".join(f"    {line}" for line in text.splitlines())


def label_statistics(guideline: Guideline, parts: Parts) -> bytes:
    """A CSV file that counts each label's arcs, by part and by who made them."""
    counts = defaultdict[str, Counter[str]](Counter, {name: Counter() for name in guideline.names})
    for part, entries in parts.items():
        for entry in entries:
            provenance = entry.provenance
            for _, word, label in entry.pair.target:
                made_by = provenance[word - 1]
                is_seen = made_by.is_gold and not made_by.rewritten
                made = (
                    "not checked" if not is_seen else "given" if made_by.kind == "given file" else "checked by people"
                )
                counts[label].update(("arcs", part, made))
    columns = "arcs", *parts, "checked by people", "given", "not checked"
    ordered = sorted(counts, key=lambda label: (-counts[label]["arcs"], label))
    return to_csv([{"label": label, **{name: counts[label][name] for name in columns}} for label in ordered])


def _of_senses(lexicon: Lexicon, parts: Parts) -> Findings:
    """An induced lexicon lacks whatever nobody has decided yet, so only one from a file is checked against."""
    missing, unknown, odd_roles = (list[str]() for _ in range(3))
    for part, entries in parts.items():
        for entry in entries:
            at, sentence, graph = f"{entry.name} ({part})", entry.pair.sentence, entry.pair.target
            outgoing, senses = graph.outgoing(), dict(graph.senses)
            missing += [f"{at}: {sentence.word(head).form}" for head in sorted(outgoing) if head and head not in senses]
            for word, name in graph.senses if lexicon.source else ():
                if not (sense := lexicon.get(name)):
                    unknown.append(f"{at}: {name}")
                    continue
                odd_roles += [
                    f"{at}: {label} of {name}" for *_, label in outgoing[word] if lexicon.lacks_role(sense, label)
                ]
    of_lexicon = {"Senses that the lexicon lacks": unknown, "Roles that the lexicon lacks for their sense": odd_roles}
    return {"Heads with no sense": missing, **(of_lexicon if lexicon.source else {})}


def validated(guideline: Guideline, lexicon: Lexicon, parts: Parts) -> Findings:
    """Run every check. They are about form, and none says that a graph is right."""
    checker = Checker(one for one in guideline.constraints if one.state == "confirmed")
    faults, exceptions, empty, disputed, flagged, repeated = (list[str]() for _ in range(6))
    names, first = list[tuple[str, str]](), dict[int, tuple[str, str]]()
    documents = defaultdict[str, dict[str, None]](dict)
    for part, entries in parts.items():
        for entry in entries:
            at, stored, sentence = f"{entry.name} ({part})", entry.stored, entry.pair.sentence
            faults += [f"{at}: {one.reason}" for one in violations(entry.pair, guideline)]
            exceptions += [f"{at}: {one.constraint.statement}" for one in checker.breaches(entry.pair)]
            empty += [at] * (not entry.pair.target.arcs)
            disputed += [at] * (stored.status == "conflict")
            flagged += [at] * stored.flagged
            names += [(stored.name, at)] * bool(stored.name)
            like, where = first.setdefault(hash(sentence.forms), (at, part))
            repeated += [f"{at}: like {like}"] * (where != part and (where, part) != ("test", UNCHECKED_TEST))
            if stored.document != stored.file:  # a file with no `newdoc` counts as one document
                documents[stored.document]["test" if part == UNCHECKED_TEST else part] = None
    ids = Counter(name for name, _ in names)
    return {
        _FAULTS: faults,
        "Exceptions to its confirmed constraints": exceptions,
        **(_of_senses(lexicon, parts) if guideline.senses else {}),
        "Sentences with no arcs": empty,
        "Sentences that wait for an adjudicator": disputed,
        "Flagged sentences": flagged,
        "Sentences that share their id in the source": [at for name, at in names if ids[name] > 1],
        "Dev and test sentences whose words are also in an earlier part": repeated,
        "Documents in several parts": [f"{name} ({', '.join(own)})" for name, own in documents.items() if len(own) > 1],
    }


def warnings(findings: Findings) -> list[str]:
    """One line for the person who makes the release, if any check has failed."""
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
