"""The tables. A change here needs a migration in `migrations/versions`; a test compares the two."""

from sqlalchemy import JSON, Boolean, Column, Float, ForeignKey, Index, Integer, MetaData, String, Table, Text

metadata = MetaData()

properties = Table(
    "properties",
    metadata,
    Column("key", String, primary_key=True),
    Column("value", JSON, nullable=False),
)

sentences = Table(
    "sentences",
    metadata,
    Column("id", Integer, primary_key=True),  # from 1, in the order of import
    Column("name", Text, nullable=False),
    Column("document", Text, nullable=False),
    Column("file", Text, nullable=False),
    Column("conllu", Text, nullable=False),  # as imported
    Column("words", Integer, nullable=False),
    Column("token_hash", String, nullable=False),  # a hash of those words, which each of its graphs has too
    Column("earlier", JSON, nullable=False),  # the texts that it had before, as (token hash, conllu), the newest last
    Column("in_corpus", Boolean, nullable=False),  # if not, and unless it is retired, it is only trained on
    Column("held_out", Boolean, nullable=False),
    Column("flagged", Boolean, nullable=False),
    Column("twice", Boolean, nullable=False),  # to be annotated by two people, each blind to the other
    Column("position", Integer, nullable=False, index=True),  # in the corpus, with gaps for retired sentences
    # The rest follows from revisions and predictions, and is kept here so that the queue is one index scan.
    Column("status", String, nullable=False),
    Column("revision_id", Integer),
    Column("round_id", Integer),
    Column("priority", Float, nullable=False),
    Index("sentences_queue", "status", "priority"),
)

revisions = Table(
    "revisions",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("sentence_id", ForeignKey("sentences.id"), nullable=False, index=True),
    Column("parent_id", ForeignKey("revisions.id")),
    Column("round_id", Integer),  # the round whose graph the author started from
    Column("author", Text, nullable=False),  # a bulk change copies the parent's, as its status and origin
    Column("created", Float, nullable=False),  # seconds since 1970, as are all times
    Column("status", String, nullable=False),
    Column("origin", String, nullable=False),
    Column("change_id", Integer, index=True),  # the bulk change that caused it, if one did
    Column("token_hash", String, nullable=False),  # of the words that the target is for
    Column("source_version", String, nullable=False),  # of the source's text that it was made from, if that is known
    Column("conllu", Text),  # null if it is that text unchanged
    Column("target", JSON(none_as_null=True)),  # null where the model's graph still stands
    Column("settled", JSON(none_as_null=True)),  # the words that people checked; null if it holds the whole graph
    Column("held", JSON, nullable=False),  # the words whose arcs a bulk change has set, and nobody has checked since
    Column("marks", JSON, nullable=False),  # until it is accepted, who made the arcs that are not the model's
    Column("heads", JSON),  # likewise, who confirmed all the arcs from a head, and whether they are still as confirmed
    # Its labels are those of its time, except in words that it took over unchanged from before a rename or a merge.
    Column("earlier_labels", JSON(none_as_null=True)),  # their arcs, as (head, word, label, time)
    Column("writer", String, nullable=False),  # an editor tab or a bulk change
    Column("number", Integer, nullable=False),  # the writer's count of its changes
    Column("refused", Boolean, nullable=False),  # it began from a stale revision: kept, but never current
    Column("private", Boolean, nullable=False),  # one person's version in double annotation: never current
    Index("revisions_once", "writer", "number", "sentence_id", unique=True),
)

bulk_changes = Table(
    "bulk_changes",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("kind", String, nullable=False),
    Column("description", Text, nullable=False),
    Column("author", Text, nullable=False),
    Column("created", Float, nullable=False),
    Column("sentences", Integer, nullable=False),  # how many it changed
    Column("undone", Boolean, nullable=False),
)

# What undoing a change of the source puts back. Some are rows of the table with that name: migrate them with it.
# It also holds the log of `resegmentations.py`.
set_aside = Table(
    "set_aside",
    metadata,
    Column("change_id", ForeignKey("bulk_changes.id"), nullable=False, index=True),
    Column("name", String, nullable=False),
    Column("row", JSON, nullable=False),
)

exchanged = Table(  # each different version of a sentence that an export gave out, or an import took in
    "exchanged",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("sentence_id", ForeignKey("sentences.id"), nullable=False),
    Column("created", Float, nullable=False),  # the first export that had it; its labels are those of that time
    Column("sender", Text, nullable=False),  # who sent it in; empty for one that was given out
    Column("change_id", Integer),  # the import that took it in
    Column("status", String, nullable=False),
    Column("round_id", Integer, nullable=False),
    Column("revision_id", Integer),
    Column("source_version", String, nullable=False),
    Column("conllu", Text),  # null if it is that version of the source unchanged
    Column("target", JSON, nullable=False),
    Column("ruled", JSON, nullable=False),  # (word, the rule that made its arcs)
    Column("digest", String, nullable=False),  # its version mark or, if it was sent in, that of its base
    Index("exchanged_sentence", "sentence_id"),
)

jobs = Table(
    "jobs",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("kind", String, nullable=False, index=True),
    Column("request", JSON, nullable=False),  # of the type that its kind declares
    Column("state", String, nullable=False),
    Column("started", Float, nullable=False),
    Column("finished", Float),
    Column("step", Text, nullable=False),
    Column("progress", Float, nullable=False),  # of that step
    Column("log", JSON, nullable=False),  # (time, line)
    Column("outcome", Text, nullable=False),  # what it did, or why it failed
    Column("machine", Text, nullable=False),  # where it runs
    Column("heartbeat", Float, nullable=False),
)

rounds = Table(
    "rounds",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),  # 0 is the first conversion
    Column("state", String, nullable=False),  # of its graphs; until it has any, its job's state is the one to show
    Column("report", JSON, nullable=False),
    Column("job_id", Integer, nullable=False),
)

predictions = Table(
    "predictions",
    metadata,
    Column("round_id", ForeignKey("rounds.id"), primary_key=True),
    Column("sentence_id", ForeignKey("sentences.id"), primary_key=True, index=True),
    Column("graph", JSON, nullable=False),
    Column("detail", JSON, nullable=False),
    Column("labelled", Float, nullable=False),  # its labels are those of this time: see `renames.py`
    Column("token_hash", String, nullable=False),
)

disputes = Table(
    "disputes",
    metadata,
    Column("round_id", ForeignKey("rounds.id"), nullable=False, index=True),
    Column("sentence_id", ForeignKey("sentences.id"), nullable=False),
    Column("first_label", Text, nullable=False),  # empty where that parser has no arc
    Column("second_label", Text, nullable=False),
)

opinions = Table(
    "opinions",
    metadata,
    Column("name", Text, primary_key=True),
    Column("sentence_id", ForeignKey("sentences.id"), primary_key=True),
    Column("graph", JSON, nullable=False),
    Column("token_hash", String, nullable=False),
    Column("detail", JSON(none_as_null=True)),  # the rest of a language model's `Answer`, and its labels' time
)

# A row outlives its sentence and its words; a reply to it is then dropped.
questions = Table(
    "questions",
    metadata,
    Column("code", String, primary_key=True),
    Column("sentence_id", Integer, nullable=False),
    Column("token_hash", String, nullable=False),
    Column("draft", JSON, nullable=False),  # a graph and its detail, as in `predictions`
    Column("words", JSON, nullable=False),
    Column("labelled", Float, nullable=False),
    Column("trial_round", Integer),
)

comments = Table(
    "comments",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("sentence_id", ForeignKey("sentences.id"), nullable=False, index=True),
    Column("author", Text, nullable=False),
    Column("created", Float, nullable=False),
    Column("about", Text, nullable=False),  # an arc in words, or empty for the whole sentence
    Column("text", Text, nullable=False),
    Column("writer", String, nullable=False),
    Column("number", Integer, nullable=False),
    Column("resolved", Boolean, nullable=False),
    Index("comments_once", "writer", "number", unique=True),
)

audits = Table(
    "audits",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("created", Float, nullable=False),
    Column("round_id", Integer, nullable=False),
    Column("blind", Boolean, nullable=False),
    Column("open", Boolean, nullable=False),  # its sentences stay out of training meanwhile
    Column("frame", JSON, nullable=False),  # what the sample was drawn from
    Column("last_revision", Integer),  # the project's, when the audit was closed: later ones do not count in it
)

audited = Table(
    "audited",
    metadata,
    Column("audit_id", ForeignKey("audits.id"), primary_key=True),
    Column("sentence_id", ForeignKey("sentences.id"), primary_key=True),
    Column("turn", Integer, nullable=False),
    Column("stratum", Integer, nullable=False),
    Column("graph", JSON, nullable=False),  # as it was at the draw
    Column("conllu", Text, nullable=False),  # the words then; empty where format 2 has lost them
    Column("withdrawn", Boolean, nullable=False),  # a source update dropped the sentence, or changed its words
)

queues = Table(
    "queues",
    metadata,
    Column("name", String, primary_key=True),
    Column("opened", Float, nullable=False),
    Column("content", JSON, nullable=False),
)

rule_sets = Table(  # the newest is the project's
    "rule_sets",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("author", Text, nullable=False),
    Column("created", Float, nullable=False),
    Column("description", Text, nullable=False),
    Column("rules", JSON, nullable=False),  # in order: each one's text, whether it is on, and the time of its labels
)

accounts = Table(
    "accounts",
    metadata,
    Column("name", Text, primary_key=True),
    Column("role", String, nullable=False),
    Column("password_hash", Text),  # null for someone who signs in through a provider only
)

sessions = Table(
    "sessions",
    metadata,
    Column("token_hash", String, primary_key=True),
    Column("name", Text, nullable=False),
    Column("expires", Float, nullable=False),
)

attempts = Table(
    "attempts",
    metadata,
    Column("name", Text, primary_key=True),  # as typed, whether or not it is an account's
    Column("failures", Integer, nullable=False),
    Column("last", Float, nullable=False),
)

claims = Table(
    "claims",
    metadata,
    Column("sentence_id", ForeignKey("sentences.id"), primary_key=True),
    Column("name", Text, primary_key=True),
    Column("kind", String, nullable=False),
    Column("expires", Float),
    Index("claims_of_person", "name", "kind"),
)
