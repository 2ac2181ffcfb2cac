// Runs the checks that the server sends, to show faults while editing. `graphs/validation.py` states them.
import { formOf, reachable, tagOf } from "./edits.js";

/** @param {Rulebook} book @param {string} label */
export function isWritable(book, label) {
  return label !== "" && ![...label].some((letter) => book.not_in_labels.includes(letter));
}

/** @param {Rulebook} book @param {string} label */
export function withoutSubtype(book, label) {
  const mark = label.split("").findIndex((letter) => book.subtype_marks.includes(letter));
  return mark < 0 ? label : label.slice(0, mark);
}

/** @param {Rulebook} book @param {string} label */
export function allows(book, label) {
  return book.labels.includes(label) || (isWritable(book, label) && book.labels.includes(withoutSubtype(book, label)));
}

/** @param {Arc[]} arcs */
function nodesOnCycles(arcs) {
  // Arcs to leaves are on no cycle; pruning them first leaves few nodes to search from.
  for (let before = -1; before !== arcs.length;) {
    before = arcs.length;
    const heads = new Set(arcs.map((arc) => arc[0]));
    arcs = arcs.filter((arc) => heads.has(arc[1]));
  }
  return [...new Set(arcs.map((arc) => arc[1]))].filter((node) => reachable(arcs, node).has(node));
}

/** @typedef {{ word: number, head?: number, label?: string, count?: number }} Place */

/** @param {number[]} nodes @param {Set<number>} some @returns {Place[]} */
function notAmong(nodes, some) {
  return nodes.filter((word) => !some.has(word)).map((word) => ({ word }));
}

/** @param {(Place & { count: number })[]} places */
function several(places) {
  return places.filter(({ count }) => count > 1);
}

/** Each gets the arcs that the check is about, the whole graph, and the nodes that take part.
 * @type {Record<Check["search"], (arcs: Arc[], graph: Arc[], nodes: number[]) => Place[]>} */
const SEARCHES = {
  any: (arcs) => arcs.map(([head, word, label]) => ({ word, head, label })),
  none: (arcs) => (arcs.length ? [] : [{ word: 0 }]),
  siblings: (arcs) =>
    several(
      arcs.map(([head, word]) => ({
        word,
        head,
        count: new Set(arcs.filter((arc) => arc[0] === head).map((arc) => arc[1])).size,
      })),
    ),
  "second heads": (arcs, graph) =>
    several(arcs.map(([, word]) => ({ word, count: graph.filter((arc) => arc[1] === word).length }))),
  doubles: (arcs) =>
    several(
      arcs.map(([head, word]) => ({
        word,
        head,
        count: arcs.filter((arc) => arc[0] === head && arc[1] === word).length,
      })),
    ),
  cycles: (_, graph) => nodesOnCycles(graph).map((word) => ({ word })),
  headless: (arcs, _, nodes) => notAmong(nodes, new Set(arcs.map((arc) => arc[1]))),
  unreachable: (_, graph, nodes) => notAmong(nodes, reachable(graph, 0)),
};

/** @param {Doc} doc @param {Arcs} wanted @param {Rulebook} book */
function arcsWanted(doc, wanted, book) {
  return doc.target.filter(
    ([head, , label]) =>
      (wanted.from_root === null || !head === wanted.from_root) &&
      (wanted.label === null || label === wanted.label) &&
      label !== wanted.other_than &&
      (wanted.listed === null || allows(book, label) === wanted.listed),
  );
}

/** As Python's `str.format`. @param {Doc} doc @param {string} reason @param {Place} place */
function filledIn(doc, reason, { word, head = 0, label, count }) {
  const name = (/** @type {number} */ key) => (key ? `“${formOf(doc, key)}”` : "the root");
  /** @type {Record<string, unknown>} */
  const values = {
    "{{": "{",
    "}}": "}",
    "{word}": name(word),
    "{head}": name(head),
    "{label}": label,
    "{count}": count,
  };
  return reason.replace(/\{\{|\}\}|\{\w+\}/g, (field) => String(values[field]));
}

/** @param {Doc} doc @param {Rulebook} book @returns {Violation[]} */
export function violations(doc, book) {
  const nodes = doc.nodes.filter((node) => book.empty_nodes || !node.empty).map((node) => node.key);
  /** @type {Violation[]} */
  const found = [];
  for (const { rule, search, reason, arcs, unless } of book.checks) {
    if (found.some((fault) => unless.includes(fault.rule))) continue;
    const places = SEARCHES[search](arcsWanted(doc, arcs, book), doc.target, nodes);
    for (const place of new Map(places.map((one) => [JSON.stringify(one), one])).values())
      found.push({
        rule,
        node: place.word,
        reason: filledIn(doc, reason, place),
        head: place.head,
        label: place.label,
      });
  }
  return found;
}

/** Whether an arc is part of a fault, and does not merely end at the same word.
 * @param {Doc} doc @param {Arc} arc @param {Violation} fault */
export function isAtFault(doc, [head, word, label], fault) {
  if (fault.rule === "cycle") return fault.node === word && reachable(doc.target, word).has(head);
  return fault.node === word && (fault.head ?? head) === head && (fault.label ?? label) === label;
}

/** Why the target's arcs are no tree, if they are not. @param {Doc} doc */
export function treeFault(doc) {
  const words = doc.nodes.filter((node) => !node.empty).map((node) => node.key);
  const [headless] = SEARCHES.headless(doc.target, doc.target, words);
  const [circular] = SEARCHES.cycles(doc.target, doc.target, words);
  if (headless) return `“${formOf(doc, headless.word)}” has no head`;
  return circular ? `“${formOf(doc, circular.word)}” is on a cycle` : "";
}

/** Broken constraints, which a person may overrule. @param {Doc} doc @param {Rulebook} book @returns {Violation[]} */
export function warnings(doc, book) {
  return book.cautions.flatMap(({ search, reason, label, end, tags }) => {
    const isOdd = (/** @type {Arc} */ arc) => ![...tags, "_"].includes(tagOf(doc, arc[end === "head" ? 0 : 1]));
    const arcs = doc.target.filter((arc) => arc[2] === label && (!tags.length || isOdd(arc)));
    const words = new Set(SEARCHES[search](arcs, doc.target, []).map(({ word }) => word));
    return [...words].map((node) => ({ rule: "unusual", node, reason }));
  });
}
