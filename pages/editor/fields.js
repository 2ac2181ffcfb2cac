// A word's columns as they are typed: what cannot be written as CoNLL-U, and what the corpus never has.

/** @typedef {Record<string, string>} Cells by the columns' names */

/** @type {Record<string, "form" | "lemma" | "upos" | "xpos" | "feats" | "misc">} */
const COLUMN_FIELDS = { Form: "form", Lemma: "lemma", POS: "upos", XPOS: "xpos", FEATS: "feats", MISC: "misc" };

/** @param {string} cell */
export function itemsIn(cell) {
  return cell === "_" || !cell ? [] : cell.split("|");
}

/** @param {string} item */
function itemName(item) {
  return item.split("=")[0];
}

/** @param {Columns} word @param {string[]} more the file's own columns @returns {Cells} */
export function columnsOf(word, more) {
  return Object.fromEntries([
    ...Object.entries(COLUMN_FIELDS).map(([name, field]) => [name, word[field]]),
    ...more.map((name) => [name, new Map(word.extra).get(name) ?? "_"]),
  ]);
}

/** Features that were changed are put in CoNLL-U's order.
 * @param {Columns} word @param {Cells} cells @param {string[]} more @returns {Partial<Columns>} */
export function changedColumns(word, cells, more) {
  const fields = Object.fromEntries(Object.entries(COLUMN_FIELDS).map(([name, field]) => [field, cells[name] || "_"]));
  const order = (/** @type {string} */ item) => itemName(item).toLowerCase();
  const features = itemsIn(fields.feats);
  if (fields.feats !== word.feats && features.length && features.every((item) => item.includes("=")))
    fields.feats = features.sort((a, b) => (order(a) < order(b) ? -1 : 1)).join("|");
  /** @type {[string, string][]} */
  const own = more.map((name) => [name, cells[name] || "_"]);
  const extra = [...word.extra.filter(([name]) => !more.includes(name)), ...own.filter(([, cell]) => cell !== "_")];
  return { ...fields, extra };
}

/** What was done to one word, done to another. In FEATS and MISC that goes item by item.
 * @param {Cells} cells @param {Cells} before @param {Cells} after @returns {Cells} */
export function sameChange(cells, before, after) {
  const changed = (/** @type {string} */ name) => {
    if (!(name in before) || (after[name] || "_") === before[name]) return cells[name];
    if (name !== "FEATS" && name !== "MISC") return after[name];
    const [was, now] = [itemsIn(before[name]), itemsIn(after[name])];
    const added = now.filter((item) => !was.includes(item));
    const touched = [...added, ...was.filter((item) => !now.includes(item))].map(itemName);
    return [...itemsIn(cells[name]).filter((item) => !touched.includes(itemName(item))), ...added].join("|");
  };
  return Object.fromEntries(Object.keys(cells).map((name) => [name, changed(name)]));
}

/** @param {Cells} cells @param {Tagset} tagset */
export function unusedTags({ POS = "_", XPOS = "_", FEATS = "_" }, tagset) {
  const lacking = (/** @type {string} */ kind, /** @type {string[]} */ tags, /** @type {string[]} */ known) =>
    tags.filter((tag) => tag && tag !== "_" && !known.includes(tag)).map((tag) => `the ${kind} ${tag}`);
  return [
    ...lacking("POS", [POS], tagset.upos),
    ...lacking("XPOS", [XPOS], tagset.xpos),
    ...lacking("feature", itemsIn(FEATS), tagset.feats),
  ];
}

/** @param {string} name @param {string} cell @param {Doc} opened @param {Spelling} spelling */
function cellFault(name, cell, opened, spelling) {
  if (new RegExp(spelling.breaks).test(cell)) return `${name} cannot hold a tab or a line break.`;
  if (name === "Form" && !cell) return "A word needs a form.";
  if (["POS", "XPOS", "FEATS"].includes(name) && /[\s\x1c-\x1f\x85]/.test(cell)) return `${name} cannot hold a space.`;
  if (name !== "FEATS" && !name.endsWith("MISC")) return "";
  const items = itemsIn(cell);
  if (items.includes("")) return `${name} has a “|” with nothing before or after it.`;
  if (name !== "FEATS") return "";
  const isOdd = (/** @type {string} */ item) => !new RegExp(spelling.feature).test(item);
  const odd = items.find(isOdd);
  // Some corpora have features with no names.
  if (odd && !opened.nodes.some((node) => itemsIn(node.feats).some(isOdd)))
    return `FEATS must be like Case=Nom|Number=Sing, and “${odd}” is not.`;
  const twice = items.map(itemName).find((one, at, names) => names.indexOf(one) < at);
  return twice && !odd ? `FEATS names ${twice} twice. Several values are written like Case=Acc,Nom.` : "";
}

/** Of the cells that are not as `before`. `graphs/writable.py` has the server's checks.
 * @param {Cells} cells @param {Cells} before @param {{ card: Card }} sheet
 * @param {Pick<PageData, "spelling" | "tagset">} data @returns {import("./dialogs.js").Verdict} */
export function checkColumns(cells, before, { card }, { spelling, tagset }) {
  const changed = Object.entries(cells).filter(([name, cell]) => cell !== before[name]);
  const errors = changed.map(([name, cell]) => cellFault(name, cell, card.document, spelling)).filter(Boolean);
  const unused = errors.length ? [] : unusedTags(cells, tagset);
  return { errors, warnings: unused.map((tag) => `The corpus never uses ${tag}.`) };
}

/** @param {Tagset} tagset @returns {Record<string, (typed: string) => string[]>} */
export function suggestions({ upos, xpos, feats, misc_names }) {
  const nextItem = (/** @type {string[]} */ items) => (/** @type {string} */ typed) =>
    items.map((item) => typed.slice(0, typed.lastIndexOf("|") + 1) + item);
  const misc = misc_names.map((name) => (name === "SpaceAfter" ? "SpaceAfter=No" : `${name}=`));
  return { POS: () => upos, XPOS: () => xpos, FEATS: nextItem([...feats].sort()), MISC: nextItem(misc) };
}
