// What the keys do while a head's card is open: they act on the arcs from the selected word, which stays selected.
import { changeArcs, formOf, placeArc } from "./edits.js";
import { arcsFrom, emptySlots } from "./head_card.js";
import { pickWord } from "./pickers.js";
import { violations } from "./rules.js";

export class CardActions {
  /** @param {import("./actions.js").Actions} actions */
  constructor(actions) {
    this.actions = actions;
    this.editor = actions.editor;
    this.sheet = actions.sheet;
    this.head = actions.sheet.word;
  }

  /** Gives whether the key is one of the card's. @param {string} key */
  run(key) {
    const { editor, sheet } = this;
    const arcs = arcsFrom(sheet.doc, this.head.key);
    const arc = arcs[Math.min(sheet.row, arcs.length - 1)];
    const deletes = ["d", "Delete", "Backspace"].includes(key);
    if (/^[1-9]$/.test(key)) this.put(emptySlots(editor.data, sheet).flatMap((slot) => slot.arcs)[Number(key) - 1]);
    else if (key === "ArrowUp" || key === "ArrowDown") this.highlight(arcs, key === "ArrowUp" ? -1 : 1);
    else if (key === "a") this.askWord("Another argument", (word) => this.askLabel(word));
    else if (key === "Enter" && sheet.card.may_confirm) this.confirm();
    else if (!deletes && key !== "l" && key !== "h") return false;
    else if (!arc) editor.say("No arc leads from this word. Press A to add one.");
    else if (deletes) editor.edit(changeArcs(sheet.doc, [arc], []));
    else if (key === "l") this.askLabel(arc[1], arc);
    else this.askWord(arc[2], (word) => this.put([arc[0], word, arc[2]], arc));
    return true;
  }

  /** @param {Arc[]} arcs @param {number} step */
  highlight(arcs, step) {
    this.sheet.row = (Math.min(this.sheet.row, arcs.length - 1) + step + arcs.length) % arcs.length || 0;
    this.editor.render();
  }

  /** @param {Arc | undefined} arc @param {Arc | null} old */
  put(arc, old = null) {
    if (!arc) return;
    const doc = placeArc(this.sheet.doc, arc, old, this.editor.data.guideline.rules);
    this.sheet.row = arcsFrom(doc, arc[0]).findIndex((one) => String(one) === String(arc));
    this.editor.edit(doc);
  }

  /** @param {string} what @param {(key: number) => void} chosen */
  askWord(what, chosen) {
    const { sheet, head } = this;
    const likely = sheet.card.options.flatMap((option) => (option[0] === head.key ? [option[1]] : []));
    const options = { among: (/** @type {WordNode} */ node) => node !== head, likely };
    pickWord(this.editor, sheet, `${what} of ${formOf(sheet.doc, head.key)}`, options, chosen);
  }

  /** @param {number} word @param {Arc | null} old */
  askLabel(word, old = null) {
    const { key } = this.head;
    this.actions.arcsIn("target").askLabel(key, [word], (label) => this.put([key, word, label], old));
  }

  /** Then on to the next head of the sentence, or to the next sentence. */
  confirm() {
    const { editor, sheet, head } = this;
    const { doc, card } = sheet;
    if (sheet.conflict) return editor.say("First choose between your version and theirs.");
    const [fault] = violations(doc, editor.data.rulebook);
    if (fault) return editor.say(`This card cannot be confirmed yet. ${fault.reason}`);
    const asWords = (/** @type {Doc} */ { nodes }) => JSON.stringify(nodes.map(({ key, form }) => [key, form]));
    if (asWords(doc) !== asWords(card.document))
      return editor.say("Its words have changed, so check the sentence whole, and accept it with ⇧Enter.");
    editor.save(sheet, "spot", [head.key]);
    sheet.confirmed.set(head.key, doc);
    const at = doc.nodes.indexOf(head);
    const isHead = (/** @type {WordNode} */ { key, sense }) =>
      editor.data.by_head ? card.marked.includes(key) : sense || arcsFrom(doc, key).length;
    const next = [...doc.nodes.slice(at), ...doc.nodes.slice(0, at)].find(
      (node) => isHead(node) && !sheet.isConfirmed(node.key),
    );
    editor.message = "";
    if (next) return this.actions.select(next.key);
    editor.trail.push(card.id);
    editor.advance();
  }
}
