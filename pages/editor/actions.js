// What the annotator can do to the open sentence. Keys, buttons and drags all come through here.
import { ArcActions } from "./arc_actions.js";
import { form } from "./dialogs.js";
import { counted } from "./dom.js";
import { arrowBetween, changeArcs, headsOf, nodeOf, placeArc, swapped } from "./edits.js";
import { copyFromSource } from "./group_edits.js";
import { pickWord } from "./pickers.js";
import { arcsOfRival, rivalsOf } from "./rivals.js";
import { allows, violations, warnings } from "./rules.js";
import { WordActions } from "./word_actions.js";

export class Actions {
  /** @param {import("./editor.js").Editor} editor @param {import("./sheet.js").Sheet} sheet */
  constructor(editor, sheet) {
    this.editor = editor;
    this.sheet = sheet;
    this.words = new WordActions(editor, sheet);
  }

  /** Of the layer that the selection is in. */
  get arcs() {
    return this.arcsIn(this.sheet.selection.layer);
  }

  /** @param {Layer} layer */
  arcsIn(layer) {
    return new ArcActions(this.editor, this.sheet, layer);
  }

  /** @param {number} node @param {Arc | null} arc @param {Layer} layer */
  select(node, arc = null, layer = this.sheet.picking ? this.sheet.selection.layer : "target") {
    this.sheet.select(node, arc, layer);
    this.editor.render();
  }

  /** @param {number} key @param {MouseEvent} event */
  click(key, { shiftKey, ctrlKey, metaKey }) {
    const { sheet } = this;
    if (shiftKey) sheet.stretchTo(key);
    else if (sheet.picking) sheet.pick(key);
    else if (ctrlKey || metaKey) sheet.pick(key, sheet.picked.length ? sheet.picked : [sheet.word.key]);
    else sheet.select(key);
    this.editor.render();
  }

  pickThisWord() {
    const { sheet } = this;
    const keepsStretch = !sheet.picking && sheet.picked.length > 0;
    sheet.picking = true;
    if (!keepsStretch) sheet.pick(sheet.word.key);
    if (!sheet.picked.length) sheet.unpick();
    this.editor.render();
  }

  /** Back to one word, in the target. */
  escape() {
    const { node, arc, layer } = this.sheet.selection;
    if (layer === "target" && !this.sheet.picked.length) this.editor.showPanel("");
    this.sheet.unpick();
    this.select(node, layer === "target" ? arc : null);
  }

  switchLayer() {
    const { picked, selection } = this.sheet;
    this.sheet.select(selection.node, null, selection.layer === "target" ? this.editor.data.source_layer : "target");
    this.sheet.picked = picked;
    this.editor.render();
  }

  /** @param {number} step on the screen, so the arrows point the right way in any script @param {boolean} stretching */
  move(step, stretching) {
    const { doc, word, card } = this.sheet;
    const next = doc.nodes[doc.nodes.indexOf(word) + (card.right_to_left ? -step : step)];
    if (!next) return;
    if (!stretching) return this.select(next.key);
    this.sheet.stretchTo(next.key);
    this.editor.render();
  }

  goToWord() {
    pickWord(this.editor, this.sheet, "Go to", {}, (key) => this.select(key));
  }

  goToSentence() {
    this.ask("Go to a sentence", "Its id or its number", (text) => text && this.editor.seek(text));
  }

  /** @param {number} step */
  cycleArcs(step) {
    const { node, arc, layer } = this.sheet.selection;
    const own = headsOf(swapped(this.sheet.doc, layer), node);
    if (arc) this.select(node, own[(own.indexOf(arc) + step + own.length) % own.length], layer);
  }

  /** Words that break the guideline come first; otherwise the likeliest errors do. @param {number} step */
  nextDoubtful(step) {
    const { doc, word, doubtful, card } = this.sheet;
    const { rulebook } = this.editor.data;
    const faulty = violations(doc, rulebook)
      .map((fault) => fault.node)
      .filter(Boolean);
    const unusual = warnings(doc, rulebook).map((warning) => warning.node);
    const wanted = faulty.length ? faulty : [...card.marked, ...doubtful, ...unusual];
    const keys = [...new Set(wanted)].filter((key) => nodeOf(doc, key));
    const at = keys.indexOf(word.key);
    const next = keys.at(at < 0 ? Math.min(0, step) : (at + step) % keys.length);
    if (next) this.select(next);
    else this.editor.say("No word is in doubt here.");
  }

  /** @param {Arc} arc */
  takeProposal(arc) {
    const target = this.arcsIn("target");
    if (!arc[0]) return target.makeTop(arc[1]);
    target.commit(placeArc(this.sheet.doc, arc, null, target.rules), arc, {
      repeat: target.attaching(arc[0], arc[2], false),
    });
  }

  /** @param {number} index */
  takeRival(index) {
    const { doc, word } = this.sheet;
    const rivals = rivalsOf(this.sheet, word.key, this.editor.data.rulebook);
    if (!rivals[index]) return;
    const target = this.arcsIn("target");
    const arcs = arcsOfRival(word.key, rivals[index]);
    const repeat = arcs.length === 1 && arcs[0][0] ? target.attaching(arcs[0][0], arcs[0][2], true) : undefined;
    const sense = rivals[index].sense ?? word.sense;
    const nodes = doc.nodes.map((node) => (node.key === word.key ? { ...node, sense } : node));
    target.commit(changeArcs({ ...doc, nodes }, headsOf(doc, word.key), arcs), arcs[0] ?? null, { repeat });
    if (this.sheet.card.mode !== "adjudication") return;
    if (this.sheet.isUntouched(word.key)) this.sheet.leftBare.add(word.key);
    this.select(this.sheet.differences[0] ?? word.key);
  }

  /** The selected words' source arcs go into the target. @param {boolean} whole with all that hangs below them */
  copySource(whole) {
    const { editor, sheet } = this;
    const { data } = editor;
    const { arc, layer } = sheet.selection;
    const source = swapped(sheet.doc, data.source_layer);
    const own = (/** @type {WordNode} */ { key }) =>
      arc && layer !== "target" && !sheet.picked.length ? [arc] : headsOf(source, key);
    let doc = sheet.doc;
    const copied = sheet.group.flatMap((word) => {
      const { result, arcs } = copyFromSource(doc, word.key, own(word), whole, data);
      doc = result;
      return arcs;
    });
    if (!copied.length) return editor.say("The source has no arc here that could be copied.");
    const target = this.arcsIn("target");
    const unknown = [...new Set(copied.map((one) => one[2]).filter((label) => !allows(data.rulebook, label)))];
    const lacking = unknown.length
      ? ` The guideline lacks ${unknown.join(", ")}: N goes to each, and L relabels it.`
      : "";
    const message = copied.length > 1 ? `Copied ${counted(new Set(copied.map(String)).size, "arc")}.${lacking}` : "";
    /** @type {Repeatable} */
    const repeat = { text: `copy the source ${whole ? "subtree" : "arc"}`, again: (next) => next.copySource(whole) };
    const amend = target.commit(doc, copied[0], { repeat, message });
    if (copied.length === 1 && unknown.length) target.relabel(copied[0], { amend, repeating: () => repeat });
    else if (!amend) editor.say("The target has that already.");
  }

  repeat() {
    const { editor, sheet } = this;
    const { lastEdit } = editor;
    if (!lastEdit) return editor.say("There is no edit that can be repeated.");
    const head = lastEdit.head;
    if (head && (head.sheet !== sheet || !nodeOf(sheet.doc, head.key)))
      return editor.say(`The last edit (${lastEdit.text}) names a word that is not in this sentence.`);
    if (lastEdit.layer && lastEdit.layer !== sheet.selection.layer) this.switchLayer();
    lastEdit.again(this);
  }

  /** @param {string} title @param {string} field @param {(text: string) => void} done */
  ask(title, field, done, value = "") {
    this.editor.dialogs.open(
      form(title, { [field]: value }, (values) => this.editor.dialogs.closing(() => done(values[field]))()),
    );
  }

  /** @param {Arc | null} arc */
  comment(arc) {
    const { doc, card, selection } = this.sheet;
    const layer = selection.layer === "target" ? "" : " in the source";
    const about = arc ? `${arrowBetween(doc, arc[0], arc[1])} ${arc[2]}${layer}` : "";
    this.ask(`Comment on ${about || "the sentence"}`, "Comment", (text) => {
      if (text) this.editor.post({ kind: "comment", sentence: card.id, text, about });
    });
  }

  /** With no text it is deleted. @param {Remark} remark @param {string} text */
  changeComment({ key }, text) {
    this.editor.post({ kind: "comment change", sentence: this.sheet.card.id, key, text });
  }

  flag() {
    this.editor.post({ kind: "flag", sentence: this.sheet.card.id, flagged: !this.editor.flagged });
  }

  /** @param {string} name */
  defineLabel(name) {
    this.ask(`Add ${name} to the guideline`, "Definition (may be left empty)", (text) => this.addLabel(name, text));
  }

  /** @param {string} name */
  addLabel(name, definition = "") {
    this.editor.post({ kind: "label", sentence: this.sheet.card.id, text: name, definition });
  }
}
