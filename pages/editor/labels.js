// Which labels to offer for an arc, and in what order.
import { tagOf } from "./edits.js";
import { allows, withoutSubtype } from "./rules.js";

/** @typedef {{ name: string, probability: number | undefined }} Offer */

/** The parsers' own labels for this arc, then for this word; the source's; then what accepted sentences use between such words.
 * @param {import("./sheet.js").Sheet} sheet @param {PageData} data @param {number} head @param {number} dependent
 * @returns {Offer[]} */
export function rankedLabels(sheet, data, head, dependent) {
  const { guideline } = data;
  const usage = /** @type {Usage} */ (JSON.parse(data.usage));
  if (!head && guideline.root_label) return [{ name: guideline.root_label, probability: undefined }];
  const commonest = (/** @type {string} */ key) =>
    Object.entries(usage.counts[key] ?? {})
      .sort((a, b) => b[1] - a[1])
      .map(([name]) => name);
  const ofWord = sheet.card.options.filter((option) => option[1] === dependent).sort((a, b) => b[3] - a[3]);
  const ofArc = ofWord.filter((option) => option[0] === head);
  const names = new Set([
    ...[...ofArc, ...ofWord].map((option) => option[2]),
    ...sheet.card.document.target.filter((arc) => arc[1] === dependent).map((arc) => arc[2]),
    ...sheet.doc[data.source_layer].filter((arc) => arc[0] === head && arc[1] === dependent).map((arc) => arc[2]),
    ...commonest(`${tagOf(sheet.doc, head)} ${tagOf(sheet.doc, dependent)}`),
    ...commonest(""),
    ...guideline.labels.map((label) => label.name),
  ]);
  return [...names]
    .filter((name) => name !== guideline.root_label && allows(data.rulebook, name))
    .map((name) => ({ name, probability: ofArc.find((option) => option[2] === name)?.[3] }));
}

/** Those that the word has, then the corpus's commonest.
 * @param {Arc[]} own @param {Tagset} tagset @returns {Offer[]} */
export function sourceLabels(own, tagset) {
  const names = new Set([...own.map((arc) => arc[2]), ...tagset.source_labels]);
  return [...names].map((name) => ({ name, probability: undefined }));
}

/** As `may_name_label` on the server: “_” means no label, and a comma or a stop is a slip. @param {string} name */
export function mayNameLabel(name) {
  return name !== "_" && !/[,;]|[.:]$/.test(name);
}

/** A new label counts from the moment it is made, also with no connection.
 * @param {PageData} data @param {Change[]} waiting @returns {PageData} */
export function withNewLabels(data, waiting) {
  const { guideline, rulebook } = data;
  const made = waiting.flatMap((change) =>
    change.kind === "label" && !allows(rulebook, change.text)
      ? [{ name: change.text, definition: change.definition ?? "", examples: [], group: "" }]
      : [],
  );
  return {
    ...data,
    guideline: { ...guideline, labels: [...guideline.labels, ...made] },
    rulebook: { ...rulebook, labels: [...rulebook.labels, ...made.map(({ name }) => name)] },
  };
}

/** An exact name first, then names that start with the text, hold it, or have it in their definition.
 * @param {Offer[]} offers @param {string} typed @param {PageData} data */
export function filterLabels(offers, typed, data) {
  if (!typed) return offers;
  const text = typed.toLowerCase();
  const closeness = (/** @type {Offer} */ { name }) => {
    const lower = name.toLowerCase();
    const defined = text.length > 2 && definitionOf(data, name)?.definition.toLowerCase().includes(text);
    return [name === typed, lower === text, lower.startsWith(text), lower.includes(text), !!defined].indexOf(true);
  };
  return offers.filter((offer) => closeness(offer) >= 0).sort((a, b) => closeness(a) - closeness(b));
}

/** @param {PageData} data @param {string} name */
export function definitionOf({ guideline, rulebook }, name) {
  return (
    guideline.labels.find((label) => label.name === name) ??
    guideline.labels.find((label) => label.name === withoutSubtype(rulebook, name))
  );
}
