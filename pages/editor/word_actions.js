// What the annotator can do to the words of the open sentence.
import { form } from "./dialogs.js";
import { nodeOf, rangeOf } from "./edits.js";
import { changedColumns, checkColumns, columnsOf, sameChange, suggestions } from "./fields.js";
import {
  addEmptyNode,
  dissolveToken,
  editToken,
  insertWord,
  makeToken,
  mergeWithNext,
  removeNode,
  splitWord,
  withCopiesRenumbered,
  wordsFrom,
} from "./word_edits.js";

const TOKEN_FORM = "Multiword token";
const TOKEN_MISC = "Its MISC";

export class WordActions {
  /** @param {import("./editor.js").Editor} editor @param {import("./sheet.js").Sheet} sheet */
  constructor(editor, sheet) {
    this.editor = editor;
    this.sheet = sheet;
  }

  /** @param {Doc} doc @param {number} node to select @param {Omit<EditOptions, "selection">} options */
  commit(doc, node, options = {}) {
    const selection = { node, arc: null, layer: /** @type {const} */ ("target") };
    this.editor.edit(withCopiesRenumbered(this.sheet.doc, doc), { ...options, selection });
  }

  /** @param {string} title @param {string} field @param {string} value @param {(text: string) => void} done */
  askForm(title, field, value, done, mayBeEmpty = false) {
    const { editor, sheet } = this;
    const check = (/** @type {Record<string, string>} */ values) =>
      checkColumns({ Form: values[field] || (mayBeEmpty ? "_" : "") }, {}, sheet, editor.data);
    editor.dialogs.open(
      form(title, { [field]: value }, (values) => editor.dialogs.closing(() => done(values[field]))(), { check }),
    );
  }

  fix() {
    const { editor, sheet } = this;
    const { doc, word, card } = sheet;
    const range = rangeOf(doc, word.key);
    const shown = columnsOf(word, card.more_columns);
    const cells = { ...shown, ...(range && { [TOKEN_FORM]: range.form, [TOKEN_MISC]: range.misc }) };
    const fields = Object.fromEntries(Object.entries(cells).map(([name, cell]) => [name, cell === "_" ? "" : cell]));
    const done = (/** @type {Record<string, string>} */ values) => {
      const fixed = editToken(doc, word, changedColumns(word, values, card.more_columns));
      const token = range && { form: values[TOKEN_FORM] || range.form, misc: values[TOKEN_MISC] || "_" };
      const changed = Object.keys(shown).filter((name) => (values[name] || "_") !== shown[name]);
      /** @type {Repeatable} */
      const repeat = {
        text: changed.map((name) => `${name} ${values[name] || "_"}`).join(", "),
        again: ({ words }) => words.fixAgain(shown, values, repeat),
      };
      editor.edit(range && token ? editToken(fixed, range, token) : fixed, changed.length ? { repeat } : {});
    };
    const check = (/** @type {Record<string, string>} */ values) => checkColumns(values, fields, sheet, editor.data);
    const options = { check, suggest: suggestions(editor.data.tagset) };
    editor.dialogs.open(
      form("Fix the word", fields, (values) => editor.dialogs.closing(() => done(values))(), options),
    );
  }

  /** @param {Record<string, string>} before @param {Record<string, string>} after @param {Repeatable} repeat */
  fixAgain(before, after, repeat) {
    const { doc, group, card } = this.sheet;
    const fixed = group.reduce((so, word) => {
      const values = sameChange(columnsOf(word, card.more_columns), before, after);
      return editToken(so, word, changedColumns(word, values, card.more_columns));
    }, doc);
    this.editor.edit(fixed, { repeat });
  }

  split() {
    const { doc, word } = this.sheet;
    if (word.empty) return this.editor.say("An empty node cannot be split.");
    this.askForm("Split the word", "Its parts, with spaces between", word.form, (text) => {
      const parts = text.trim().split(/\s+/);
      if (parts.length > 1) this.commit(splitWord(doc, word, parts), word.key);
      else this.editor.say("Nothing was split: put a space between the parts.");
    });
  }

  merge() {
    const { doc, word } = this.sheet;
    const merged = !word.empty && mergeWithNext(doc, word, this.editor.data.source_layer);
    /** @type {Repeatable} */
    const repeat = { text: "merge with the next word", again: ({ words }) => words.merge() };
    if (merged) this.commit(merged, word.key, { repeat });
    else this.editor.say("A word merges with the next word, and not across the edge of a multiword token.");
  }

  /** @param {boolean} before */
  insert(before) {
    const { doc, word } = this.sheet;
    this.askForm(`Insert a word ${before ? "before" : "after"} “${word.form}”`, "The word", "", (text) => {
      const [longer, key] = insertWord(doc, doc.nodes.indexOf(word) + Number(!before), text);
      const isInToken = rangeOf(longer, key);
      this.commit(longer, key, { message: isInToken ? `It is now a part of the token “${isInToken.form}”.` : "" });
    });
  }

  /** @param {boolean} before */
  addEmpty(before) {
    const { doc, word } = this.sheet;
    if (!this.editor.data.rulebook.empty_nodes) return this.editor.say("A tree has no empty nodes.");
    const after = before ? (doc.nodes[doc.nodes.indexOf(word) - 1]?.key ?? 0) : word.key;
    const add = (/** @type {string} */ text) => this.commit(...addEmptyNode(doc, after, text || "_"));
    this.askForm("Add an empty node", "The word that it stands for", "", add, true);
  }

  remove() {
    const { doc, group } = this.sheet;
    const { rules } = this.editor.data.guideline;
    if (doc.nodes.every((node) => node.empty || group.includes(node)))
      return this.editor.say("A sentence needs at least one word.");
    const shorter = group.reduce((so, { key }) => removeNode(so, key, rules), doc);
    const near = shorter.nodes[Math.max(0, doc.nodes.indexOf(group[0]) - 1)];
    /** @type {Repeatable} */
    const repeat = { text: "remove the word", again: ({ words }) => words.remove() };
    const message = `Removed “${group.map((word) => word.form).join(" ")}”. Undo (Z) takes that back.`;
    this.commit(shorter, near.key, { repeat, message });
  }

  /** The multiword token that holds all the selected words. */
  get token() {
    const { doc, group } = this.sheet;
    const range = rangeOf(doc, group[0].key);
    return group.every((word) => range?.keys.includes(word.key)) ? range : undefined;
  }

  /** Dissolve that token, or make one: of the selected words, or of the word and the next. */
  toggleToken() {
    const { doc, word, group } = this.sheet;
    const { token } = this;
    if (token) return this.dissolve(token);
    const all = doc.nodes.filter((node) => !node.empty);
    const chosen = all.filter((node) => group.includes(node));
    const ends = chosen.length === 1 ? [chosen[0], all[all.indexOf(chosen[0]) + 1]] : chosen;
    const last = ends.at(-1);
    if (!last || all.indexOf(last) - all.indexOf(ends[0]) >= ends.length)
      return this.editor.say("A multiword token is made of two or more words that follow each other.");
    const words = wordsFrom(doc, ends[0].key, last.key);
    const forms = words.map((one) => one.form);
    this.askForm(`One token for “${forms.join(" ")}”`, "As it is written in the text", forms.join(""), (text) =>
      this.commit(makeToken(doc, words, text), word.key),
    );
  }

  /** @param {Multiword} token */
  dissolve(token) {
    const { doc, word } = this.sheet;
    const forms = token.keys.map((key) => nodeOf(doc, key)?.form);
    const message = forms.join("") === token.form ? "" : `The text now has “${forms.join(" ")}” for “${token.form}”.`;
    this.commit(dissolveToken(doc, token), word.key, { message });
  }
}
