// What the annotator can do to the arcs of one layer: the target, or the source.
import { button, counted } from "./dom.js";
import { arrowBetween, changeArcs, formOf, headsOf, nodeOf, placeArc, reverseArc, setTop, swapped } from "./edits.js";
import { moveDependents, placeArcs } from "./group_edits.js";
import { rankedLabels, sourceLabels } from "./labels.js";
import { pickLabel, pickWord } from "./pickers.js";
import { treeFault } from "./rules.js";
import { roleGloss } from "./senses.js";

const NO_ARC = "This word has no arc. Press A to add one.";

export class ArcActions {
  /** @param {import("./editor.js").Editor} editor @param {import("./sheet.js").Sheet} sheet @param {Layer} layer */
  constructor(editor, sheet, layer) {
    this.editor = editor;
    this.sheet = sheet;
    this.layer = layer;
    this.inSource = layer !== "target";
    const tree = layer === "tree";
    /** @type {Rules} */
    this.rules = this.inSource
      ? { single_root: tree, connected: tree, acyclic: tree, single_head: tree, one_arc_per_pair: tree }
      : editor.data.guideline.rules;
  }

  /** With this layer as its target. */
  get doc() {
    return swapped(this.sheet.doc, this.layer);
  }

  /** The highlighted arc, or all those of several selected words. */
  get selectedArcs() {
    const { picked, selection } = this.sheet;
    if (picked.length) return this.doc.target.filter((arc) => picked.includes(arc[1]));
    return selection.arc ? [selection.arc] : [];
  }

  /** Nothing else checks a source tree, so an edit that would break a sound one is refused.
   * @param {Doc} doc @param {Arc | null} arc to select @param {Omit<EditOptions, "selection">} options */
  commit(doc, arc, options = {}) {
    const { layer, editor } = this;
    const fault = layer === "tree" && this.doc.target.length && !treeFault(this.doc) && treeFault(doc);
    if (fault) editor.say(`The source must stay a tree, but then ${fault}. Nothing was changed.`);
    const selection = arc ? { node: arc[1], arc, layer } : undefined;
    const repeat = options.repeat && { ...options.repeat, layer };
    return !fault && editor.edit(swapped(doc, layer), { ...options, selection, repeat });
  }

  /** @param {number} head @param {number} word */
  offers(head, word) {
    const { data } = this.editor;
    if (!this.inSource) return rankedLabels(this.sheet, data, head, word);
    const alike = this.doc.target.filter((arc) => (head ? arc[0] && arc[1] === word : !arc[0]));
    return sourceLabels(head || alike.length ? alike : [[0, word, "root"]], data.tagset);
  }

  /** None while the guideline has no labels. @param {number} head @param {number} word */
  likeliestLabel(head, word) {
    const taken = headsOf(this.doc, word).flatMap((arc) => (arc[0] === head ? [arc[2]] : []));
    return this.offers(head, word).find(({ name }) => !taken.includes(name))?.name;
  }

  /** For an `arc` that is there, or for a new one, whose likeliest label is offered `first`.
   * @param {number} head @param {number[]} words @param {(name: string) => void} chosen @param {Arc | null} arc */
  askLabel(head, words, chosen, arc = null, first = "") {
    const { editor, inSource } = this;
    const offers = this.offers(head, words[0]).sort((a, b) => Number(b.name === first) - Number(a.name === first));
    if (first && !inSource) this.sheet.pending = [head, words[0], "?"];
    if (first) editor.render();
    const ends = words.length > 1 ? counted(words.length, "word") : arrowBetween(this.doc, head, words[0]);
    const buttons = Object.entries(arc ? { Reverse: () => this.reverse(), Delete: () => this.remove() } : {}).map(
      ([text, action]) => button(text, "", editor.dialogs.closing(action)),
    );
    const title = `${inSource ? "Source label" : "Label"} of ${ends}`;
    const gloss = (/** @type {string} */ name) =>
      inSource ? "" : roleGloss(editor.data, this.sheet, nodeOf(this.sheet.doc, head), name);
    pickLabel(editor, title, offers, { inSource, current: arc?.[2], buttons, gloss }, chosen);
  }

  /** @param {string} title @param {{ root?: boolean, goesOn?: boolean, own?: boolean }} options
   * @param {(key: number, goOn: boolean) => void} chosen */
  askHead(title, { root, goesOn, own }, chosen) {
    const { editor, sheet } = this;
    const { word, card } = sheet;
    const heads = (/** @type {(number | string)[][]} */ arcs) =>
      arcs.filter((arc) => arc[1] === word.key && arc[0] !== word.key).map((arc) => Number(arc[0]));
    const ofParsers = heads(card.options);
    const likely = this.inSource ? [] : ofParsers.length ? ofParsers : heads(sheet.doc[editor.data.source_layer]);
    const among = (/** @type {WordNode} */ node) => (own || node !== word) && !(node.empty && this.rules.single_head);
    pickWord(editor, sheet, title + (this.inSource ? " in the source" : ""), { among, likely, root, goesOn }, chosen);
  }

  /** @param {boolean} replacing whether it takes the place of the present one */
  chooseHead(replacing) {
    const { picked, selection } = this.sheet;
    if (picked.length)
      return this.askHead(`The head of ${counted(picked.length, "word")}`, { goesOn: true, own: true }, (head) =>
        this.giveHead(head, replacing),
      );
    this.askHead(replacing ? "New head" : "Another head", { root: true, goesOn: true }, (head, goOn) =>
      this.reattach(replacing ? selection.arc : null, head, selection.node, goOn),
    );
  }

  /** Of several selected words, the head itself is left out: in a name, the others hang from it.
   * @param {number} head @param {boolean} replacing */
  giveHead(head, replacing) {
    const words = this.sheet.group.map((word) => word.key).filter((key) => key !== head);
    this.askLabel(head, words.length ? words : [head], (label) => this.attach(head, label, replacing));
  }

  /** The selected words. With no label, each keeps its own.
   * @param {number} head @param {string | null} label @param {boolean} replacing */
  attach(head, label, replacing) {
    const words = this.sheet.group.map((word) => word.key).filter((key) => key !== head);
    if (!words.length) return this.editor.say("A word cannot be its own head.");
    const old = this.selectedArcs.filter((arc) => words.includes(arc[1]));
    const arcs = words.flatMap((word) => {
      const name = label ?? old.find((arc) => arc[0] && arc[1] === word)?.[2] ?? this.likeliestLabel(head, word);
      return name ? [/** @type {Arc} */ ([head, word, name])] : [];
    });
    if (arcs.length < words.length) return this.giveHead(head, replacing);
    const arc = arcs.find((one) => one[1] === this.sheet.selection.node) ?? arcs[0];
    const repeat = this.attaching(head, label, replacing);
    this.commit(placeArcs(this.doc, arcs, replacing ? old : [], this.rules), arc, { repeat });
  }

  /** @param {number} head @param {string | null} label @param {boolean} replacing @returns {Repeatable} */
  attaching(head, label, replacing) {
    return {
      text: `${replacing ? "the" : "another"} head “${formOf(this.doc, head)}”${label ? `, as ${label}` : ""}`,
      head: { sheet: this.sheet, key: head },
      again: ({ arcs }) => arcs.attach(head, label, replacing),
    };
  }

  /** Nothing changes until a new arc's label is picked, so Cancel leaves the sentence as it was.
   * @param {Arc | null} old @param {number} head @param {number} word
   * @param {boolean} thenLabel also where the label seldom changes */
  reattach(old, head, word, thenLabel = false) {
    if (head === word) return;
    const { rules } = this;
    const from = () => headsOf(this.doc, word).find((arc) => arc[0] === head);
    const existing = from();
    if (old && old[0] === head && old[1] === word) return thenLabel ? this.relabel(old) : undefined;
    if (!head) {
      if (existing) return thenLabel ? this.relabel(existing) : undefined;
      return void this.makeTop(word, thenLabel);
    }
    if (!old && existing && rules.one_arc_per_pair) return this.relabel(existing);
    const kept = old?.[0] ? old[2] : null;
    const place = (/** @type {string} */ name) => {
      /** @type {Arc} */
      const arc = [head, word, name];
      const doc = this.inSource
        ? placeArcs(this.doc, [arc], old ? [old] : [], rules)
        : placeArc(this.doc, arc, old, rules);
      return this.commit(doc, arc, { repeat: this.attaching(head, name === kept ? null : name, !!old) });
    };
    if (kept && !thenLabel) return void place(kept);
    this.sheet.unpick();
    this.sheet.select(word, old, this.layer);
    this.askLabel(head, [word], place, null, kept ?? this.likeliestLabel(head, word));
  }

  /** @param {number} head @param {number} word */
  addArc(head, word) {
    this.reattach(null, head, word);
  }

  /** @param {Arc} arc @param {{ amend?: boolean, repeating?: (name: string) => Repeatable }} options */
  relabel(arc, { amend, repeating = labelling } = {}) {
    const [head, word] = arc;
    this.sheet.unpick();
    this.sheet.select(word, arc, this.layer);
    this.editor.render();
    const set = (/** @type {string} */ name) =>
      this.commit(changeArcs(this.doc, [arc], [[head, word, name]]), [head, word, name], {
        amend,
        repeat: repeating(name),
      });
    this.askLabel(head, [word], set, arc);
  }

  chooseLabel() {
    const arcs = this.selectedArcs;
    const below = arcs.filter((arc) => arc[0]);
    if (!arcs.length) this.labelHeadless();
    else if (below.length > 1)
      this.askLabel(below[0][0], [...new Set(below.map((arc) => arc[1]))], (name) => this.setLabel(name));
    else this.relabel(below[0] ?? arcs[0]);
  }

  /** A word with no arc gets one from its likeliest head: the parsers', or else the source's. */
  labelHeadless() {
    const { card, doc, word } = this.sheet;
    const options = card.options
      .filter((option) => option[1] === word.key && option[0] !== word.key)
      .sort((a, b) => b[3] - a[3]);
    const source = doc[this.editor.data.source_layer].filter((arc) => arc[1] === word.key);
    const head = (this.inSource ? [] : [...options, ...source]).find(([key]) => key && nodeOf(doc, key))?.[0];
    if (head) this.addArc(head, word.key);
    else this.chooseHead(false);
  }

  /** Of the selected arcs. Where tops have a label of their own, they keep it. @param {string} name */
  setLabel(name) {
    const { root_label } = this.editor.data.guideline;
    const arcs = this.selectedArcs.filter((arc) => arc[0] || !(this.inSource || root_label));
    if (!arcs.length) return this.editor.say(this.selectedArcs.length ? "The root keeps its label." : NO_ARC);
    /** @type {Arc[]} */
    const named = arcs.map(([head, word]) => [head, word, name]);
    const arc = named.find((one) => one[1] === this.sheet.selection.node) ?? null;
    this.commit(changeArcs(this.doc, arcs, named), arc, { repeat: labelling(name) });
  }

  remove() {
    if (!this.selectedArcs.length) return this.editor.say(NO_ARC);
    /** @type {Repeatable} */
    const repeat = { text: "delete the arc", again: ({ arcs }) => arcs.remove() };
    this.commit(changeArcs(this.doc, this.selectedArcs, []), null, { repeat });
  }

  reverse() {
    const { arc } = this.sheet.selection;
    if (!arc?.[0]) return this.editor.say(arc ? "An arc from the root cannot be reversed." : NO_ARC);
    /** @type {Repeatable} */
    const repeat = { text: "reverse the arc", again: ({ arcs }) => arcs.reverse() };
    this.commit(reverseArc(this.doc, arc, this.rules), [arc[1], arc[0], arc[2]], { repeat });
  }

  /** @param {number} key @param {boolean} asking for its label, even if there is a likely one */
  makeTop(key, asking = false) {
    /** @type {Repeatable} */
    const repeat = { text: "make it the root, or a top", again: ({ arcs, sheet }) => arcs.makeTop(sheet.word.key) };
    const set = (/** @type {string} */ name) =>
      this.commit(setTop(this.doc, key, name, this.rules), [0, key, name], { repeat });
    const label = headsOf(this.doc, key).find((arc) => !arc[0])?.[2] ?? this.likeliestLabel(0, key);
    if (label && !asking) set(label);
    else this.askLabel(0, [key], set);
  }

  /** @param {number} [to] if none is given, it is asked for */
  moveDependents(to) {
    const { word } = this.sheet;
    if (!this.doc.target.some((arc) => arc[0] === word.key))
      return this.editor.say(`“${word.form}” has no dependents.`);
    if (!to) return this.askHead(`The dependents of “${word.form}” go to`, {}, (key) => this.moveDependents(key));
    if (to === word.key) return this.editor.say("They hang from this word already.");
    const { result, moved, left } = moveDependents(this.doc, word.key, to, this.rules);
    const name = `“${formOf(this.doc, to)}”`;
    const why = left ? ` ${left} stayed, since ${name} hangs below.` : "";
    const message = `${counted(moved, "dependent")} moved to ${name}.${why}`;
    /** @type {Repeatable} */
    const repeat = {
      text: `its dependents to ${name}`,
      head: { sheet: this.sheet, key: to },
      again: ({ arcs }) => arcs.moveDependents(to),
    };
    if (moved) this.commit(result, null, { repeat, message });
    else this.editor.say(`No dependent can move to ${name}, which hangs below them or is the only one.`);
  }
}

/** @param {string} name @returns {Repeatable} */
function labelling(name) {
  return { text: `the label ${name}`, again: ({ arcs }) => arcs.setLabel(name) };
}
