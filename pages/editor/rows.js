// Which rows show under the words. The browser remembers the choice, for each project and person.
import { cancelButton } from "./dialogs.js";
import { html } from "./dom.js";
import { columnsOf, itemsIn } from "./fields.js";

const USUAL_ROWS = ["POS", "Source", "Metadata"];
export const SOURCE_ARCS = "Source as arcs";
const OF_MISC = "MISC: ";
const LONGEST_LINE = 28; // letters; pointing at the word shows the rest

/** @param {PageData} data */
function rowsKey({ project, author }) {
  return `g2g-rows:${project}:${author}`;
}

/** @param {PageData} data @returns {string[]} */
export function chosenRows(data) {
  try {
    return JSON.parse(localStorage.getItem(rowsKey(data)) ?? "null") ?? USUAL_ROWS;
  } catch {
    return USUAL_ROWS;
  }
}

/** @param {WordNode} word */
function filledColumns(word) {
  return columnsOf(
    word,
    word.extra.map(([name]) => name),
  );
}

/** @param {WordNode} word */
export function allColumns(word) {
  return Object.entries(filledColumns(word)).flatMap(([name, cell]) => (cell === "_" ? [] : `${name}: ${cell}`));
}

/** @param {WordNode} word @param {string} row */
function cellsOf(word, row) {
  if (row.startsWith(OF_MISC)) {
    const start = `${row.slice(OF_MISC.length)}=`;
    return itemsIn(word.misc).flatMap((item) => (item.startsWith(start) ? item.slice(start.length) : []));
  }
  if (row === "Sense") return word.sense ? [word.sense] : [];
  const cell = filledColumns(word)[row] ?? "_";
  return row === "FEATS" || row === "MISC" ? itemsIn(cell) : cell === "_" || row === "POS" ? [] : [cell];
}

/** For each word, equally many lines: a row is as high as its longest list. POS stands beside the word's number.
 * @param {Doc} doc @param {string[]} rows */
export function linesUnder(doc, rows) {
  const heights = rows.map((row) => Math.max(...doc.nodes.map((word) => cellsOf(word, row).length)));
  const lines = (/** @type {WordNode} */ word) =>
    rows.flatMap((row, at) => {
      const cells = cellsOf(word, row);
      return Array.from({ length: heights[at] }, (_, line) => {
        const letters = [...(cells[line] ?? "")];
        return { row, text: letters.slice(0, LONGEST_LINE).join("") + (letters.length > LONGEST_LINE ? "…" : "") };
      });
    });
  return new Map(doc.nodes.map((word) => [word.key, lines(word)]));
}

/** @param {import("./editor.js").Editor} editor @param {string[]} rows */
function setRows(editor, rows) {
  editor.view.rows = rows;
  editor.render();
  try {
    localStorage.setItem(rowsKey(editor.data), JSON.stringify(rows));
  } catch {
    editor.say("This browser keeps nothing, so the choice of rows lasts only until the page is left.");
  }
}

/** @param {import("./editor.js").Editor} editor @param {string} row */
export function toggleRow(editor, row) {
  const { rows } = editor.view;
  setRows(editor, rows.includes(row) ? rows.filter((other) => other !== row) : [...rows, row]);
}

/** @param {import("./editor.js").Editor} editor @param {import("./sheet.js").Sheet} sheet */
export function chooseRows(editor, { doc, card }) {
  const { view, data } = editor;
  const typed = doc.nodes.flatMap((word) => itemsIn(word.misc).map((item) => item.split("=")[0]));
  const items = [...data.tagset.misc_names, ...typed].filter((name) => name !== "SpaceAfter");
  const columns = ["POS", "Lemma", "XPOS", ...items.map((name) => OF_MISC + name), "FEATS", "MISC"];
  const names = [...new Set([...columns, ...card.more_columns, "Source", SOURCE_ARCS, "Metadata", ...view.rows])];
  const apply = () =>
    setRows(
      editor,
      names.filter((_, at) => boxes[at].checked),
    );
  const boxes = names.map((name) =>
    html("input", { type: "checkbox", checked: view.rows.includes(name), onchange: apply }),
  );
  const list = html("div", { class: "columns" }, ...names.map((name, at) => html("label", {}, boxes[at], name)));
  editor.dialogs.open(
    html("div", { class: "dialog rows", role: "dialog" }, html("b", {}, "Show"), list, cancelButton("Close")),
  );
}
