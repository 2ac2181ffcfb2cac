// One sentence under the annotator's hands. Nothing that the server sends later changes its graph.
import { headsOf, nodeOf, sameArc, swapped } from "./edits.js";

export class Sheet {
  /** @param {Card} card */
  constructor(card) {
    this.card = card; // as opened: its doubts and rivals refer to this document's keys
    this.latest = card;
    this.doc = card.document;
    this.base = card.revision;
    /** @type {Card["status"] | Decision} */
    this.status = card.status;
    /** @type {{ doc: Doc, selection: Selection_ }[]} */
    this.past = [];
    /** @type {{ doc: Doc, selection: Selection_ }[]} */
    this.future = [];
    this.touched = false;
    this.relabelled = false; // whether a label has left the guideline since it was opened
    /** @type {Doc | null} the graph whose broken constraints the annotator was told of */
    this.warned = null;
    /** @type {Set<number>} words for which an adjudicator has taken a version that adds no arc */
    this.leftBare = new Set();
    /** @type {{ message: string, kind: Decision } | null} */
    this.conflict = null;
    /** @type {Selection_} */
    this.selection = { node: 0, arc: null, layer: "target" };
    /** @type {number[]} several words that are selected together, the first as the anchor of a stretch */
    this.picked = [];
    this.picking = false; // whether they stay selected while one moves on to pick others
    /** @type {Arc | null} a new arc whose label is being picked; it is in no document yet */
    this.pending = null;
    this.row = 0; // the marked line of the selected head's card
    /** @type {Map<number, Doc>} each head whose card is confirmed, with the sentence as it was then */
    this.confirmed = new Map(card.confirmed.map((key) => [key, card.document]));
    const first = card.marked[0] ?? this.doubtful[0] ?? this.doc.nodes[0].key;
    this.select(
      first,
      card.disputed.find((arc) => arc[1] === first),
    );
  }

  /** Falls back on the word's first arc if `arc` is not among its own.
   * @param {number} node @param {Arc | null} arc @param {Layer} layer */
  select(node, arc = null, layer = "target") {
    if (!nodeOf(this.doc, node)) node = this.doc.nodes[0].key;
    if (node !== this.selection.node) this.row = 0;
    const own = headsOf(swapped(this.doc, layer), node);
    this.selection = { node, arc: own.find((other) => sameArc(other, arc)) ?? own[0] ?? null, layer };
    if (!this.picking) this.picked = [];
  }

  /** Select the words from the anchor to this one, or while picking add those from the selected one. @param {number} key */
  stretchTo(key) {
    const keys = this.doc.nodes.map((node) => node.key);
    const kept = this.picking ? this.picked : [];
    const anchor = (this.picking ? undefined : this.picked[0]) ?? this.selection.node;
    const [start, end] = [keys.indexOf(anchor), keys.indexOf(key)].sort((a, b) => a - b);
    this.select(key, null, this.selection.layer);
    if (this.picking || start < end) this.picked = [...new Set([...kept, anchor, ...keys.slice(start, end + 1)])];
  }

  /** Add a word to those that are selected together, or take it out. @param {number} key @param {number[]} others */
  pick(key, others = this.picked) {
    this.select(key, null, this.selection.layer);
    this.picked = others.includes(key) ? others.filter((other) => other !== key) : [...others, key];
  }

  unpick() {
    this.picked = [];
    this.picking = false;
  }

  /** The words that an edit is about, in reading order. */
  get group() {
    return this.picked.length ? this.doc.nodes.filter((node) => this.picked.includes(node.key)) : [this.word];
  }

  get word() {
    return /** @type {WordNode} */ (nodeOf(this.doc, this.selection.node));
  }

  /** @param {Doc} doc @param {boolean} amend whether it belongs to the edit before, for undo */
  change(doc, amend) {
    if (!amend) this.past.push({ doc: this.doc, selection: this.selection });
    this.future = [];
    this.doc = doc;
    this.select(this.selection.node, this.selection.arc, this.selection.layer);
  }

  /** @param {"undo" | "redo"} way */
  travel(way) {
    const [from, to] = way === "undo" ? [this.past, this.future] : [this.future, this.past];
    const state = from.pop();
    if (!state) return false;
    to.push({ doc: this.doc, selection: this.selection });
    ({ doc: this.doc, selection: this.selection } = state);
    this.unpick();
    return true;
  }

  /** The arcs that were not there when the sentence was opened. @param {Layer} layer */
  edited(layer) {
    const opened = new Set(this.card.document[layer].map((arc) => arc.join(" ")));
    return this.doc[layer].filter((arc) => !opened.has(arc.join(" ")));
  }

  get reviewed() {
    return this.card.status === "accepted" || this.card.status === "approved";
  }

  /** The words in doubt, the likeliest errors first. */
  get doubtful() {
    return this.reviewed ? [] : this.card.doubtful.filter((key) => nodeOf(this.doc, key));
  }

  /** @param {number} key */
  isUntouched(key) {
    const arcsIn = (/** @type {Doc} */ doc) =>
      String([nodeOf(doc, key)?.sense, ...headsOf(doc, key).map(String).sort()]);
    return !this.leftBare.has(key) && arcsIn(this.doc) === arcsIn(this.card.document);
  }

  /** @param {number} key */
  isConfirmed(key) {
    const cardIn = (/** @type {Doc} */ doc) =>
      String([nodeOf(doc, key)?.sense, ...doc.target.flatMap((arc) => (arc[0] === key ? [String(arc)] : [])).sort()]);
    const then = this.confirmed.get(key);
    return !!then && cardIn(then) === cardIn(this.doc);
  }

  /** The words that an adjudicator has yet to settle. */
  get differences() {
    return this.card.mode === "adjudication" ? this.doubtful.filter((key) => this.isUntouched(key)) : [];
  }

  /** The arcs that some parser gives the selected word and the graph lacks, until the annotator has changed it.
   * @returns {Proposal[]} */
  get proposed() {
    if (this.pending) return [{ arc: this.pending, holders: [] }];
    return (this.reviewed ? [] : this.card.proposed).filter(({ arc: [head, word] }) => {
      const present = nodeOf(this.doc, word) && (!head || nodeOf(this.doc, head));
      const joined = this.doc.target.some((arc) => arc[0] === head && arc[1] === word);
      return word === this.selection.node && present && !joined && this.isUntouched(word);
    });
  }

  /** Whether the server has another graph for this sentence than the one that it started from. */
  get outdated() {
    const { latest, card } = this;
    const [now, then] = [latest.document, card.document];
    const isNewer =
      latest.round !== card.round || now.source_version !== then.source_version || now.rules !== then.rules;
    const arcsIn = (/** @type {Doc} */ doc) => String(doc.target.map(String).sort());
    // Whoever mends only the source leaves the target to the rounds.
    const isLeft = !this.touched || (arcsIn(this.doc) === arcsIn(then) && arcsIn(now) !== arcsIn(then));
    return this.relabelled || latest.revision !== this.base || (isLeft && isNewer);
  }
}
