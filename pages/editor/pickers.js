// The lists from which a word or a label is picked.
import { chooser } from "./dialogs.js";
import { html } from "./dom.js";
import { numbering } from "./edits.js";
import { definitionOf, filterLabels, mayNameLabel } from "./labels.js";
import { allows, isWritable } from "./rules.js";

/** @typedef {import("./editor.js").Editor} OpenEditor */
/** @typedef {import("./dialogs.js").Choice} Row */

/** The `likely` ones first, then the nearest. With `goesOn`, a space picks one too.
 * @param {OpenEditor} editor @param {import("./sheet.js").Sheet} sheet @param {string} title
 * @param {{ among?: (node: WordNode) => boolean, likely?: number[], root?: boolean, goesOn?: boolean }} options
 * @param {(key: number, goOn: boolean) => void} chosen */
export function pickWord(editor, { doc, word }, title, { among = () => true, likely = [], root, goesOn }, chosen) {
  const ids = numbering(doc);
  const at = doc.nodes.indexOf(word);
  const nodes = doc.nodes
    .map((node, index) => ({ node, distance: Math.abs(index - at), unlikely: Number(!likely.includes(node.key)) }))
    .filter(({ node }) => among(node))
    .sort((a, b) => a.unlikely - b.unlikely || a.distance - b.distance)
    .map(({ node }) => ({ key: node.key, id: ids.get(node.key) ?? "", form: node.form }));
  if (root) nodes.push({ key: 0, id: "0", form: "root" });
  const choices = (/** @type {string} */ typed) => {
    const text = typed.toLowerCase();
    const closeness = (/** @type {typeof nodes[0]} */ { id, form }) =>
      [id === typed, !!text && form.toLowerCase() === text, form.toLowerCase().startsWith(text)].indexOf(true);
    const matching = nodes.filter((node) => closeness(node) >= 0).sort((a, b) => closeness(a) - closeness(b));
    return matching.map(({ key, id, form }) => ({
      text: form,
      note: id,
      choose: (/** @type {boolean} */ goOn) => editor.dialogs.closing(() => chosen(key, goOn))(),
    }));
  };
  editor.dialogs.open(chooser(`${title}: type a number or a word`, choices, { spaceGoesOn: goesOn }));
}

/** @param {PageData} data @param {string} name */
function describeLabel(data, name) {
  const label = definitionOf(data, name);
  const list = (/** @type {string} */ title, /** @type {string[] | undefined} */ items) =>
    Array.isArray(items) &&
    items.length > 0 &&
    html("div", {}, html("small", {}, title), ...items.map((item) => html("div", { dir: "auto" }, item)));
  return [
    html("p", {}, html("b", {}, `${name} `), label?.definition),
    list("From the guideline", label?.examples),
    list("Accepted in this project", /** @type {Usage} */ (JSON.parse(data.usage)).examples[name]),
  ];
}

/** Enter takes it only as far as the draft, since a slip of the finger must not change a guideline that has labels.
 * @param {OpenEditor} editor @param {string} name @param {(name: string) => void} chosen @param {boolean} isFirst
 * @returns {Row[]} */
function rowsForNewLabel(editor, name, chosen, isFirst) {
  const asDraft = { text: name, note: "not in the guideline", choose: editor.dialogs.closing(() => chosen(name)) };
  const asNew = {
    text: `New label ${name}`,
    note: isFirst ? "" : "⇧Enter",
    byShift: true,
    choose: editor.dialogs.closing(() => {
      chosen(name);
      editor.actions?.defineLabel(name);
    }),
  };
  return !editor.data.may_add_labels ? [asDraft] : isFirst ? [asNew, asDraft] : [asDraft, asNew];
}

/** @param {OpenEditor} editor @param {string} title @param {import("./labels.js").Offer[]} offers
 * @param {{ inSource: boolean, current?: string, buttons?: Node[], gloss: (name: string) => string }} options
 * @param {(name: string) => void} chosen */
export function pickLabel(editor, title, offers, { inSource, current, buttons, gloss }, chosen) {
  const { data } = editor;
  const { guideline, rulebook } = data;
  const choices = (/** @type {string} */ typed) => {
    const matching = filterLabels(offers, typed, data);
    const found = matching.length ? matching : filterLabels(offers, typed.replace(/(?<=.)[,;.:]+$/, ""), data);
    const isListed = found.some(({ name }) => name.toLowerCase() === typed.toLowerCase());
    const unlisted = isWritable(rulebook, typed) && mayNameLabel(typed) && !isListed;
    const unfinished = rulebook.subtype_marks.includes(typed.slice(-1));
    if (unlisted && !inSource && allows(rulebook, typed) && typed !== guideline.root_label && !unfinished)
      found.push({ name: typed, probability: undefined });
    /** @type {Row[]} */
    const rows = found.map(({ name, probability }) => ({
      text: name,
      note: [gloss(name), name === current && "now", probability !== undefined && `${Math.round(100 * probability)}%`]
        .filter(Boolean)
        .join(" · "),
      detail: inSource ? undefined : () => describeLabel(data, name),
      choose: editor.dialogs.closing(() => chosen(name)),
    }));
    if (unlisted && inSource)
      rows.push({
        text: typed,
        note: "! never used in the source",
        choose: editor.dialogs.closing(() => chosen(typed)),
      });
    else if (unlisted && !allows(rulebook, typed)) rows.push(...rowsForNewLabel(editor, typed, chosen, !offers.length));
    return rows;
  };
  const how = data.may_add_labels || inSource ? "Type a name to make one." : "An adjudicator or a lead can add them.";
  editor.dialogs.open(chooser(title, choices, { buttons, nothing: offers.length ? "" : `No labels yet. ${how}` }));
}
