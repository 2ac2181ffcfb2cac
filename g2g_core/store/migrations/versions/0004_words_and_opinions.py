"""Format 4. Each step is a function, and uses no code of the product, which will change."""

import hashlib
import re
from typing import Any, NamedTuple

from alembic import op
from sqlalchemy import JSON, Column, Float, Integer, String, Text, cast, column, func, or_, select, table

revision = "4"
down_revision = "3"


def upgrade() -> None:
    _rename_version_columns()
    _respell_rules()
    _give_revisions_a_source_version()
    _list_pairs_of_members()
    _unescape_labels()
    _make_room_for_language_models()
    _date_labels()
    _move_senses_into_graphs()
    op.execute("ALTER TABLE revisions ADD COLUMN heads JSON")
    op.create_index("exchanged_sentence", "exchanged", ["sentence_id"])


def _make_room_for_language_models() -> None:
    op.add_column("opinions", Column("detail", JSON))
    op.create_table(
        "questions",
        Column("code", String, primary_key=True),
        Column("sentence_id", Integer, nullable=False),
        Column("token_hash", String, nullable=False),
        Column("draft", JSON, nullable=False),
        Column("words", JSON, nullable=False),
        Column("labelled", Float, nullable=False),
        Column("trial_round", Integer),
    )


def _respell_rules() -> None:
    """Backslashes, `E:` and repeated word lists now mean what they mean in Grew. Saved rules keep their old meaning."""

    def respelt(found: re.Match[str]) -> str:
        if text := found["regex"]:
            return re.sub(r'^re"E:', 're"[E]:', re.sub(r"\\.", lambda one: one[0] * (1 + (one[0] == "\\\\")), text))
        if text := found["text"]:
            return re.sub(r"\\(.)", lambda one: one[0] if one[1] in '\\"' else one[1], text)
        if name := found["list"]:  # the last one of a name used to replace the others
            return "" if re.search(rf"#BEGIN[ \t]+{name}\b", found.string[found.end() :]) else found[0]
        return f'"{found[0]}"' if found["label"] else found[0].replace("/E:", "/[E]:" if found["slashes"] else "/E:")

    string = r'"(?:[^"\\\n]|\\.)*"'
    tokens = re.compile(
        rf"%.*|#BEGIN[ \t]+(?P<list>\w+)[\s\S]*?#END|(?P<regex>re{string})|(?P<text>{string})|(?P<slashes>/E:)"
        r"|(?:(?<=[\[|^=])|(?<== )|(?<=source:)|(?<=target:))(?P<label>E:[^\s\]|,;}]+)"
    )
    rule_sets = table("rule_sets", column("id"), column("rules", JSON))
    for number, rules in op.get_bind().execute(select(rule_sets)).all():
        if (new := [[tokens.sub(respelt, text), is_on] for text, is_on in rules]) != rules:
            op.get_bind().execute(rule_sets.update().where(rule_sets.c.id == number).values(rules=new))


def _rename_version_columns() -> None:
    """Rows that wait in `set_aside` for an undo have the columns' names as keys."""
    for name in ("sentences", "revisions", "predictions", "opinions"):
        op.execute(f"ALTER TABLE {name} RENAME COLUMN wording TO token_hash")
    for name in ("revisions", "exchanged"):
        op.execute(f"ALTER TABLE {name} RENAME COLUMN edition TO source_version")
    kept = table("set_aside", column("name"), column("row"))
    text = func.replace(cast(kept.c.row, Text), '"wording":', '"token_hash":')
    text = func.replace(text, '"edition":', '"source_version":')
    is_sqlite = op.get_bind().dialect.name == "sqlite"  # there JSON is text, and a cast to it gives a number
    having_versions = kept.c.name.in_(["sentences", "taken out", "predictions", "opinions"])
    op.execute(kept.update().where(having_versions).values(row=text if is_sqlite else cast(text, JSON)))


def _give_revisions_a_source_version() -> None:
    """A revision of format 2 with a text of its own did not say which text of the source it was made from.

    Nobody could edit source arcs or comments then. So where those differ from the source's, it was the source that
    was updated, and the revision takes them from there. From now on it is merged with updates like any other.
    """
    sentences = table("sentences", column("id"), column("token_hash"), column("conllu"), column("earlier", JSON))
    revisions = table("revisions", *map(column, ("id", "sentence_id", "token_hash", "source_version", "conllu")))
    own, source = revisions.c, sentences.c
    query = select(own.id, own.token_hash, own.conllu, source.token_hash, source.conllu, source.earlier)
    query = query.where(source.id == own.sentence_id, own.source_version == "", own.conllu != "")
    for number, token_hash, text, present_hash, present, earlier in op.get_bind().execute(query).all():
        newest_first = [(present_hash, present), *reversed(earlier)]
        base = next((one for its_hash, one in newest_first if its_hash == token_hash), present)
        version = hashlib.blake2b(base.encode(), digest_size=8).hexdigest()
        values = {"conllu": _with_arcs_and_comments_of(base, text), "source_version": version}
        op.get_bind().execute(revisions.update().where(own.id == number).values(values))


def _comments_and_rows(text: str) -> tuple[list[str], list[dict[str, str]]]:
    lines = text.split("\n")
    key, _, names = lines[0].partition("=")
    names = names if key == "# global.columns " else "ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC"
    rows = [dict(zip(names.split(), line.split("\t"), strict=True)) for line in lines if line[:1] not in "#"]
    return [line for line in lines if line.startswith("#")], rows


def _with_arcs_and_comments_of(source: str, text: str) -> str:
    """Both are CoNLL-U. A text with other words than the source stays as it is."""
    (comments, rows), (new_comments, new_rows) = _comments_and_rows(text), _comments_and_rows(source)
    forms, new_forms = ([row["FORM"] for row in some if row["ID"].isdecimal()] for some in (rows, new_rows))
    if forms != new_forms:
        return text
    empty, new_empty = ([row | {"DEPS": ""} for row in some if "." in row["ID"]] for some in (rows, new_rows))
    names = ["HEAD", "DEPREL", *(["DEPS"] if new_empty in (empty, []) else [])]  # DEPS may name empty nodes
    by_id = {row["ID"]: row for row in new_rows}
    for row in rows:
        row.update({name: by_id.get(row["ID"], {}).get(name, "_") for name in names if name in row})
    head = [line for line in comments[:1] if line.startswith("# global.columns")]
    own_text = [line for line in comments if re.match(r"#\s*text\s*=", line)]
    for line in (line for line in new_comments if not line.startswith("# global.columns")):
        head += [own_text.pop() if own_text else line] if re.match(r"#\s*text\s*=", line) else [line]
    return _as_text([*head, *own_text], rows)


def _list_pairs_of_members() -> None:
    """A round of format 2 had two members, and recorded only the confusion between them. That gives their F1."""
    rounds = table("rounds", column("id"), column("report", JSON))
    for number, report in op.get_bind().execute(select(rounds)).all():
        if report.get("confusion") and not report.get("pairs"):
            agreed = sum(count for first, second, count in report["confusion"] if first and first == second)
            arcs = sum(count * (bool(first) + bool(second)) for first, second, count in report["confusion"])
            members = report.get("settings", {}).get("method", "ls+gglt").upper().split("+")
            pairs = [[*members[:2], 200 * agreed / (arcs or 1)]] if len(members) > 1 else []
            op.get_bind().execute(rounds.update().where(rounds.c.id == number).values(report=report | {"pairs": pairs}))


def _date_labels() -> None:
    """A word or a rule that a change leaves alone now keeps the time of its labels, so a merge is undone in it too."""
    op.execute("ALTER TABLE revisions ADD COLUMN earlier_labels JSON")
    rule_sets = table("rule_sets", column("id"), column("created"), column("rules", JSON))
    for number, created, rules in op.get_bind().execute(select(rule_sets)).all():
        dated = [[text, is_on, created] for text, is_on in rules]
        op.get_bind().execute(rule_sets.update().where(rule_sets.c.id == number).values(rules=dated))


def _unescape_labels() -> None:
    """Earlier formats wrote letters outside ASCII as escapes in JSON, where a search for a label cannot find them."""
    graphs = table("predictions", column("round_id"), column("sentence_id"), column("graph", JSON))
    escaped = select(graphs).where(cast(graphs.c.graph, Text).contains("\\u", autoescape=True))
    for round_id, number, arcs in op.get_bind().execute(escaped).all():
        same = graphs.update().where(graphs.c.round_id == round_id, graphs.c.sentence_id == number)
        op.get_bind().execute(same.values(graph=arcs))


class _Sensed(NamedTuple):
    """A revision or an exported version, with its senses taken out of its text."""

    senses: dict[int, str]
    of_source: dict[int, str]
    values: dict[str, Any]  # its new columns


def _move_senses_into_graphs() -> None:
    """A sense was an item of MISC. It becomes a loop on its word in the target, labelled as in "sense tell.01".

    A project is left alone if its senses only pass through from the source, since rounds would now replace them.
    """
    bind, properties = op.get_bind(), table("properties", column("key"), column("value", JSON))
    about = {row.key: row.value for row in bind.execute(select(properties))}
    if about.get("about", {}).get("target_layer") != "graph":
        return
    from_tree = about["about"]["source_layer"] == "tree"
    sentences = table("sentences", *map(column, ("id", "token_hash", "conllu", "revision_id")), column("earlier", JSON))
    shared, of_work = ("id", "sentence_id", "source_version", "conllu"), ("target", "settled", "held", "marks")
    revisions = table("revisions", *map(column, (*shared, "token_hash")), *(column(name, JSON) for name in of_work))
    exchanged = table("exchanged", *map(column, shared), column("target", JSON))

    def may_have_senses(*texts: Any) -> Any:
        return or_(*(cast(text, Text).contains(key) for text in texts for key in ("Sense=", "Frame=")))

    def sensed(kept: Any) -> list[tuple[Any, _Sensed]]:
        source = sentences.c.token_hash.label("present_hash"), sentences.c.conllu.label("present"), sentences.c.earlier
        query = select(kept, *source).where(kept.c.sentence_id == sentences.c.id)
        rows = bind.execute(query.where(may_have_senses(kept.c.conllu, *source[1:])))
        return [(row, _sensed(row, from_tree=from_tree)) for row in rows if row.target is not None]

    work, sources = sensed(revisions), bind.execute(select(sentences).where(may_have_senses(sentences.c.conllu))).all()
    of_sources = [(row, senses) for row in sources if (senses := _senses_in(row.conllu, frames=from_tree))]
    passes_through = any(row.revision_id is None for row, _ in of_sources)
    if not any(one.senses and not (passes_through and one.senses == one.of_source) for _, one in work):
        return
    guideline = about["guideline"] | {"senses": True}
    bind.execute(properties.update().where(properties.c.key == "guideline").values(value=guideline))
    if not any("Sense=" in (row.conllu or row.present) for row, _ in work):
        frames = about["about"] | {"sense_key": "Frame"}
        bind.execute(properties.update().where(properties.c.key == "about").values(value=frames))
    for row, one in work:
        if row.settled is not None:  # it holds single words, and must now hold those whose sense was typed
            typed = {word for word, _ in one.senses.items() ^ one.of_source.items()}
            fixed = {*row.settled, *(mark[0] for mark in row.marks if mark[1] not in ("round", "rule"))}
            one.values["held"] = sorted({*row.held, *(typed - fixed)})
        bind.execute(revisions.update().where(revisions.c.id == row.id).values(one.values))
    for row, one in sensed(exchanged):
        bind.execute(exchanged.update().where(exchanged.c.id == row.id).values(one.values))
    graphs = table("predictions", *map(column, ("round_id", "sentence_id", "token_hash")), column("graph", JSON))
    for row, senses in of_sources:  # the source's senses show as before, until the next round
        own = graphs.c.sentence_id == row.id, graphs.c.token_hash == row.token_hash
        for round_id, arcs in bind.execute(select(graphs.c.round_id, graphs.c.graph).where(*own)).all():
            bind.execute(graphs.update().where(*own, graphs.c.round_id == round_id).values(graph=arcs + _loops(senses)))


def _loops(senses: dict[int, str]) -> list[list[Any]]:
    return [[node, node, f"sense {sense}"] for node, sense in senses.items()]


def _items(row: dict[str, str]) -> dict[str, str]:
    """The items of MISC, each whole, by their keys."""
    return {item.partition("=")[0]: item for item in row.get("MISC", "_").split("|") if item != "_"}


def _senses_in(text: str, *, frames: bool, empty_nodes: bool = False) -> dict[int, str]:
    """By node: the words are numbered first, and then the empty nodes."""
    rows = _comments_and_rows(text)[1]
    nodes = [row for row in rows if row["ID"].isdecimal()] + [row for row in rows if "." in row["ID"] and empty_nodes]
    found = ((node, _items(row)) for node, row in enumerate(nodes, 1))
    named = ((node, items.get("Sense") or items.get("Frame", "") * frames) for node, items in found)
    senses = ((node, item.partition("=")[2].strip()) for node, item in named)
    return {node: sense for node, sense in senses if sense not in ("", "_") and not sense.endswith(".XX")}


def _sensed(row: Any, *, from_tree: bool) -> _Sensed:
    def version(text: str) -> str:
        return hashlib.blake2b(text.encode(), digest_size=8).hexdigest()

    texts = [(row.present_hash, row.present), *reversed(row.earlier)]
    with_its_words = [text for token_hash, text in texts if token_hash == getattr(row, "token_hash", None)]
    made_from = [text for _, text in texts if version(text) == row.source_version]
    source = [*(made_from if row.conllu else with_its_words), *made_from, *with_its_words, row.present][0]
    text, values = row.conllu, dict[str, Any]()
    if not text and from_tree and re.search(r"[\t|](Pred|OwnCell|Spans)=", source):  # a source's are now dropped
        comments, rows = _comments_and_rows(source)
        rows = [one | {"DEPS": "_"} if "DEPS" in one else one for one in rows if "." not in one["ID"]]
        text, values["source_version"] = _as_text(comments, rows), version(source)
    if text:
        comments, rows = _comments_and_rows(text)
        # The frames of a source graph are no senses, and a parallel file's were written over them.
        frames = {} if from_tree else {one["ID"]: _items(one).get("Frame") for one in _comments_and_rows(source)[1]}
        new_frames = (
            one for one in rows if _items(one).get("Frame") != frames.get(one["ID"]) or "Sense" in _items(one)
        )
        sensed = {one["ID"] for one in new_frames}
        own = [one if one["ID"] in sensed else one | {"MISC": "_"} for one in rows if "MISC" in one]
        senses = _senses_in(_as_text(comments, own), frames=True, empty_nodes=True)
        for one in (one for one in rows if one["ID"] in sensed and "MISC" in one):
            items = _items(one) | {"Frame": frames.get(one["ID"]) or ""}
            kept = (item for key, item in items.items() if item and (key != "Sense" or item.endswith(".XX")))
            one["MISC"] = "|".join(kept) or "_"
        values["conllu"] = _as_text(comments, rows)
    of_source = _senses_in(source, frames=from_tree)
    senses = senses if text else of_source
    return _Sensed(senses, of_source, values | {"target": row.target + _loops(senses)})


def _as_text(comments: list[str], rows: list[dict[str, str]]) -> str:
    return "\n".join([*comments, *("\t".join(row.values()) for row in rows)]) + "\n\n"
