// Each edit takes a document and returns a new one, which is all that undo needs.

/** @param {Arc | null} a @param {Arc | null} b */
export function sameArc(a, b) {
  return !!a && !!b && a[0] === b[0] && a[1] === b[1] && a[2] === b[2];
}

/** @param {Doc} doc @param {number} key */
export function headsOf(doc, key) {
  return doc.target.filter((arc) => arc[1] === key);
}

/** @param {Doc} doc @param {number} key */
export function nodeOf(doc, key) {
  return doc.nodes.find((node) => node.key === key);
}

/** The multiword token that a word is in. @param {Doc} doc @param {number | undefined} key */
export function rangeOf(doc, key) {
  return doc.ranges.find(({ keys }) => keys.includes(key ?? 0));
}

/** With that layer and the target in each other's place, so that any edit of arcs works on any layer.
 * @param {Doc} doc @param {Layer} layer @returns {Doc} */
export function swapped(doc, layer) {
  return layer === "target" ? doc : { ...doc, target: doc[layer], [layer]: doc.target };
}

/** @param {Doc} doc @param {number} key */
export function formOf(doc, key) {
  return key ? (nodeOf(doc, key)?.form ?? "?") : "root";
}

/** Two words of a right-to-left script would change places around the arrow.
 * @param {Doc} doc @param {number} head @param {number} word */
export function arrowBetween(doc, head, word) {
  const [from, to] = [formOf(doc, head), formOf(doc, word)];
  const mark = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/.test(from + to) ? "\u200e" : "";
  return `${mark}${from}${mark} → ${to}${mark}`;
}

/** The part of speech, or "_" for the root and for a word with none. @param {Doc} doc @param {number} key */
export function tagOf(doc, key) {
  const node = nodeOf(doc, key);
  return (node?.upos === "_" ? node.xpos : node?.upos) ?? "_";
}

/** CoNLL-U's ID for each key. @param {Doc} doc */
export function numbering(doc) {
  let word = 0;
  let empty = 0;
  return new Map(doc.nodes.map((node) => [node.key, node.empty ? `${word}.${++empty}` : `${((empty = 0), ++word)}`]));
}

/** The nodes that can be reached in one step or more. @param {Arc[]} arcs @param {number} start */
export function reachable(arcs, start) {
  /** @type {Map<number, number[]>} */
  const below = new Map();
  for (const [head, dependent] of arcs) below.set(head, [...(below.get(head) ?? []), dependent]);
  const seen = new Set(below.get(start));
  for (const node of seen) for (const next of below.get(node) ?? []) seen.add(next);
  return seen;
}

/** @param {Arc[]} arcs */
export function tidy(arcs) {
  return [...new Map(arcs.filter((arc) => arc[0] !== arc[1]).map((arc) => [arc.join(" "), arc])).values()];
}

/** @param {Doc} doc @param {Arc[]} removed @param {Arc[]} added @returns {Doc} */
export function changeArcs(doc, removed, added) {
  return {
    ...doc,
    target: tidy([...doc.target.filter((arc) => !removed.some((gone) => sameArc(arc, gone))), ...added]),
  };
}

/** Add an arc in place of `old`, and of whatever the rules would not allow beside it.
 * @param {Doc} doc @param {Arc} arc @param {Arc | null} old @param {Rules} rules */
export function placeArc(doc, arc, old, rules) {
  const rivals = headsOf(doc, arc[1]).filter(
    (other) => rules.single_head || (rules.one_arc_per_pair && other[0] === arc[0]),
  );
  return changeArcs(doc, old ? [old, ...rivals] : rivals, [arc]);
}

/** If the new head would be left with none of its own, it takes over the old head's.
 * @param {Doc} doc @param {Arc} arc @param {Rules} rules */
export function reverseArc(doc, arc, rules) {
  const [head, dependent, label] = arc;
  const moved = rules.connected && headsOf(doc, dependent).length === 1 ? headsOf(doc, head) : [];
  /** @type {Arc[]} */
  const taken = moved.map(([above, , name]) => [above, dependent, name]);
  return changeArcs(doc, [arc, ...moved], [[dependent, head, label], ...taken]);
}

/** With one root allowed, the old root comes to hang from the new one. With several, this toggles.
 * @param {Doc} doc @param {number} key @param {string} label @param {Rules} rules */
export function setTop(doc, key, label, rules) {
  const own = headsOf(doc, key);
  const top = own.find((arc) => arc[0] === 0);
  if (!rules.single_root) return top ? changeArcs(doc, [top], []) : placeArc(doc, [0, key, label], null, rules);
  const oldTops = doc.target.filter((arc) => arc[0] === 0 && arc[1] !== key);
  const spare = own.find((arc) => arc[0] !== 0);
  /** @type {Arc[]} */
  const hung = rules.connected && spare ? oldTops.map((arc) => [key, arc[1], spare[2]]) : [];
  const removed = rules.connected ? [...own, ...oldTops] : oldTops;
  return changeArcs(doc, removed, [top ?? [0, key, label], ...hung]);
}
