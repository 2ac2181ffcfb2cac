// Under the drawing: what breaks the guideline, and what is only unusual.
import { button, counted, html } from "./dom.js";
import { formOf, swapped } from "./edits.js";
import { columnsOf, unusedTags } from "./fields.js";
import { mayNameLabel } from "./labels.js";
import { allows, treeFault } from "./rules.js";

const FAULTS_LISTED = 4;
const HEADLESS_AS_FAULTS = 2; // with more, the graph is being made

/** In a graph that is made from nothing, a word with no head yet is work to do, and no mistake.
 * @param {import("./sheet.js").Sheet} sheet @param {Violation[]} faults @param {Violation} fault */
export function isUnfinished({ card }, faults, { rule }) {
  const headless = faults.filter((fault) => fault.rule === "no head").length;
  return (rule === "no head" || rule === "no root") && (!card.document.target.length || headless > HEADLESS_AS_FAULTS);
}

/** @param {Doc} doc @param {PageData} data @returns {Omit<Violation, "rule">[]} */
function oddities(doc, { tagset, source_layer }) {
  const unused = (/** @type {number} */ node, /** @type {string} */ tag) => ({
    node,
    reason: `“${formOf(doc, node)}”: the corpus never uses ${tag}.`,
  });
  const broken = source_layer === "tree" && doc.tree.length > 0 && treeFault(swapped(doc, "tree"));
  return [
    ...doc.nodes.flatMap((word) => unusedTags(columnsOf(word, []), tagset).map((tag) => unused(word.key, tag))),
    ...doc[source_layer]
      .filter((arc) => !tagset.source_labels.includes(arc[2]))
      .map(([, word, label]) => unused(word, `the source label ${label}`)),
    ...(broken ? [{ node: 0, reason: `The source is no tree: ${broken}.` }] : []),
  ];
}

/** @param {import("./editor.js").Editor} editor @param {import("./sheet.js").Sheet} sheet
 * @param {Violation[]} faults @param {Violation[]} unusual */
export function faultList(editor, sheet, faults, unusual) {
  const { data } = editor;
  const line = (/** @type {string} */ kind, /** @type {number} */ node, /** @type {string} */ text) =>
    html("p", { class: kind, onclick: () => node && editor.actions?.select(node) }, text);
  const distinct = (/** @type {Omit<Violation, "rule">[]} */ found) => [
    ...new Map(found.map(({ node, reason }) => [reason, node])),
  ];
  const unknown = [...new Set(sheet.doc.target.map((arc) => arc[2]).filter((label) => !allows(data.rulebook, label)))];
  const mislabelled = faults.filter((fault) => fault.rule === "unknown label");
  const toDo = faults.filter((fault) => isUnfinished(sheet, faults, fault));
  const headless = toDo.filter((fault) => fault.node);
  const inOneLine = mislabelled.length > 1 ? mislabelled : [];
  const listed = faults.filter((fault) => !toDo.includes(fault) && !inOneLine.includes(fault));
  const lacking = [
    headless.length && `a head for ${counted(headless.length, "word")}`,
    toDo.length > headless.length && "the root (T)",
  ];
  return [
    toDo.length > 0 && line("to-do", headless[0]?.node ?? 0, `Still to do: ${lacking.filter(Boolean).join(", and ")}.`),
    inOneLine.length > 0 &&
      line(
        "fault",
        inOneLine[0].node,
        `⚠ ${inOneLine.length} arcs have a label that is not in the guideline: ${unknown.join(", ")}.`,
      ),
    ...listed.slice(0, FAULTS_LISTED).map(({ node, reason }) => line("fault", node, `⚠ ${reason}`)),
    listed.length > FAULTS_LISTED && html("p", { class: "muted" }, `… and ${listed.length - FAULTS_LISTED} more.`),
    ...distinct(unusual).map(([reason, node]) =>
      line("unusual", node, `! “${formOf(sheet.doc, node)}” goes against this: ${reason}`),
    ),
    ...distinct(oddities(sheet.doc, data))
      .slice(0, FAULTS_LISTED)
      .map(([reason, node]) => line("unusual", node, `! ${reason}`)),
    ...(data.may_add_labels ? unknown.filter(mayNameLabel) : [])
      .slice(0, FAULTS_LISTED)
      .map((label) => button(`Add ${label} to the guideline`, "", () => editor.actions?.addLabel(label))),
  ];
}
