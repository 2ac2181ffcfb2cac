// The checks of `graphs/validation.py`, for showing faults while editing. The server has the last word.
import { formOf, headsOf, reachable } from "./edits.js";

/** @param {string} label */
export function isWritable(label) {
  return /^[^\s|]+$/u.test(label);
}

/** @param {Guideline} guideline @param {string} label */
export function allows(guideline, label) {
  const listed = (/** @type {string} */ name) =>
    name === guideline.root_label || guideline.labels.some((one) => one.name === name);
  return isWritable(label) && (listed(label) || (guideline.subtypes && listed(label.split(":")[0])));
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

/** @param {Doc} doc @param {Guideline} guideline @returns {Violation[]} */
export function violations(doc, guideline) {
  const { rules, root_label: rootLabel } = guideline;
  /** @type {Violation[]} */
  const found = [];
  const name = (/** @type {number} */ key) => (key ? `“${formOf(doc, key)}”` : "the root");
  const add = (/** @type {string} */ rule, /** @type {number} */ node, /** @type {string} */ reason) =>
    found.push({ rule, node, reason });

  for (const [head, node, label] of doc.target) {
    if (!allows(guideline, label))
      add("unknown label", node, `The label ${label} on ${name(node)} is not in the guideline.`);
    else if (rootLabel && !head && label !== rootLabel)
      add("root label", node, `${name(node)} is a top, so its label must be ${rootLabel}.`);
    else if (rootLabel && head && label === rootLabel)
      add("root label", node, `${name(node)} has the label ${rootLabel}, which is for tops only.`);
  }
  const keys = doc.nodes.filter((node) => !(rules.single_head && node.empty)).map((node) => node.key);
  const tops = [...new Set(doc.target.filter((arc) => !arc[0]).map((arc) => arc[1]))];
  if (!tops.length && (rules.single_root || rules.connected)) add("no root", 0, "No word is the root.");
  if (rules.single_root && tops.length > 1) {
    for (const node of tops)
      add("several roots", node, `${name(node)} is one of ${tops.length} roots; only one is allowed.`);
  }
  const attached = new Set(doc.target.map((arc) => arc[1]));
  const headless = rules.connected ? keys.filter((key) => !attached.has(key)) : [];
  for (const node of headless) add("no head", node, `${name(node)} has no head.`);
  const onCycles = rules.acyclic ? nodesOnCycles(doc.target) : [];
  for (const node of onCycles) add("cycle", node, `${name(node)} is on a cycle.`);
  if (rules.connected && tops.length && !headless.length && !onCycles.length) {
    const reached = reachable(doc.target, 0);
    for (const node of keys)
      if (!reached.has(node)) add("unreachable", node, `${name(node)} cannot be reached from the root.`);
  }
  for (const node of attached) {
    const heads = headsOf(doc, node).map((arc) => arc[0]);
    if (rules.single_head && heads.length > 1)
      add("several heads", node, `${name(node)} has ${heads.length} heads; only one is allowed.`);
    else if (rules.one_arc_per_pair) {
      for (const head of new Set(heads)) {
        const count = heads.filter((other) => other === head).length;
        if (count > 1) add("two arcs", node, `${count} arcs join ${name(head)} to ${name(node)}.`);
      }
    }
  }
  return found;
}
