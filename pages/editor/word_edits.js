// Edits of the words themselves. They keep every layer whole, and SpaceAfter true; the server writes `# text` from it.
import { nodeOf, numbering, rangeOf, reachable, tidy } from "./edits.js";

/** @param {Doc} doc @param {(arcs: Arc[], layer: Layer) => Arc[]} change @returns {Doc} */
function inAllLayers(doc, change) {
  return {
    ...doc,
    tree: change(doc.tree, "tree"),
    graph: change(doc.graph, "graph"),
    target: change(doc.target, "target"),
  };
}

const BLANK_FIELDS = { lemma: "_", upos: "_", xpos: "_", feats: "_", misc: "_", extra: [] };
let lastKey = 1_000_000; // above any number that a stored sentence has, so a new node is never taken for an old one

/** @param {string} form @param {boolean} empty @returns {WordNode} */
function newNode(form, empty) {
  return { ...BLANK_FIELDS, key: ++lastKey, empty, form, sense: "" };
}

/** @param {string} misc */
export function joinedToNext(misc) {
  return misc.split("|").includes("SpaceAfter=No");
}

/** @param {string} misc @param {boolean} joined */
function withSpacing(misc, joined) {
  if (joinedToNext(misc) === joined) return misc;
  const items = misc.split("|").filter((item) => item !== "_" && item !== "SpaceAfter=No");
  return [...items, ...(joined ? ["SpaceAfter=No"] : [])].join("|") || "_";
}

/** @param {Doc} doc @param {WordNode | Multiword} token @param {Partial<Columns>} fields @returns {Doc} */
export function editToken(doc, token, fields) {
  return {
    ...doc,
    nodes: doc.nodes.map((node) => (node === token ? { ...node, ...fields } : node)),
    ranges: doc.ranges.map((range) => (range === token ? { ...range, ...fields } : range)),
  };
}

/** The first part keeps the arcs. Parts that do not spell the word (du: de le) become a multiword token.
 * @param {Doc} doc @param {WordNode} word @param {string[]} parts */
export function splitWord(doc, word, parts) {
  const inRange = !!rangeOf(doc, word.key);
  const spelt = parts.join("") === word.form;
  const newRange = !inRange && !spelt && parts.join(" ") !== word.form;
  const rest = parts.slice(1).map((form) => newNode(form, false));
  const words = [{ ...word, form: parts[0], lemma: word.lemma === word.form ? parts[0] : word.lemma }, ...rest].map(
    (node, index) => {
      const joined = index < rest.length ? spelt : joinedToNext(word.misc);
      return { ...node, misc: withSpacing(node.misc, joined && !inRange && !newRange) };
    },
  );
  const keys = words.map((node) => node.key);
  const ranges = doc.ranges.map((range) => ({
    ...range,
    keys: range.keys.flatMap((key) => (key === word.key ? keys : key)),
  }));
  if (newRange)
    ranges.push({ ...BLANK_FIELDS, keys, form: word.form, misc: withSpacing("_", joinedToNext(word.misc)) });
  /** @type {Arc[]} */
  const links = rest.map((node) => [word.key, node.key, "dep"]);
  const linked = inAllLayers(doc, (arcs, layer) => (layer === "target" || !arcs.length ? arcs : [...arcs, ...links]));
  return { ...linked, ranges, nodes: doc.nodes.flatMap((node) => (node.key === word.key ? words : node)) };
}

/** Join a word and the next. In each layer the higher of the two keeps its heads; the source's gives its tags.
 * Returns null where there is no next word, or the two are not in the same multiword token.
 * @param {Doc} doc @param {WordNode} word @param {PageData["source_layer"]} layer */
export function mergeWithNext(doc, word, layer) {
  const next = doc.nodes.slice(doc.nodes.indexOf(word) + 1).find((node) => !node.empty);
  const range = rangeOf(doc, word.key);
  if (!next || range !== rangeOf(doc, next.key)) return null;
  const whole = range?.keys.length === 2 ? range : null;
  const gap = range || joinedToNext(word.misc) ? "" : " ";
  const form = whole?.form ?? word.form + gap + next.form;
  const misc = withSpacing(word.misc, joinedToNext((whole ?? next).misc));
  const head = reachable(doc[layer].length ? doc[layer] : doc.target, next.key).has(word.key) ? next : word;
  const merged = {
    ...head,
    key: word.key,
    form,
    misc,
    lemma: [word.lemma, next.lemma].filter((lemma) => lemma !== "_").join(gap) || "_",
  };
  const moved = inAllLayers(doc, (arcs) => {
    const nextIsHigher = reachable(arcs, next.key).has(word.key) || !arcs.some((arc) => arc[1] === word.key);
    const lower = nextIsHigher ? word.key : next.key;
    const renamed = (/** @type {number} */ key) => (key === next.key ? word.key : key);
    return tidy(
      arcs.filter((arc) => arc[1] !== lower).map(([head, node, label]) => [renamed(head), renamed(node), label]),
    );
  });
  return {
    ...moved,
    nodes: doc.nodes.filter((node) => node !== next).map((node) => (node === word ? merged : node)),
    ranges: doc.ranges
      .filter((one) => one !== whole)
      .map((one) => ({ ...one, keys: one.keys.filter((key) => key !== next.key) })),
  };
}

/** @param {Doc} doc @param {number} after @param {string} form @returns {[Doc, number]} */
export function addEmptyNode(doc, after, form) {
  const node = newNode(form, true);
  const at = doc.nodes.findIndex(({ key }) => key === after) + 1;
  return [{ ...doc, nodes: [...doc.nodes.slice(0, at), node, ...doc.nodes.slice(at)] }, node.key];
}

const CLOSING = /^([\p{Pe}\p{Pf}.,;:!?…،؛؟。，、]+|['’]\p{L}+)$/u;
const OPENING = /^([\p{Ps}\p{Pi}¿¡]+|\p{L}+['’])$/u;
const PUNCTUATION = /^\p{P}+$/u;

/** As they are written. @param {Doc} doc */
export function tokensOf(doc) {
  return [...new Set(doc.nodes.filter((node) => !node.empty).map((node) => rangeOf(doc, node.key) ?? node))];
}

/** @param {Doc} doc @param {WordNode | Multiword | undefined} token @param {boolean} joined */
function respaced(doc, token, joined) {
  return token ? editToken(doc, token, { misc: withSpacing(token.misc, joined) }) : doc;
}

/** @param {Doc} doc @param {Arc[]} arcs */
function reachesEveryWord(doc, arcs) {
  const attached = new Set(arcs.map((arc) => arc[1]));
  return doc.nodes.every((node) => node.empty || attached.has(node.key));
}

/** Its dependents that have no other head pass to its own. If it was the root, the largest of them takes its place.
 * @param {Arc[]} arcs @param {number} key @param {boolean} needsHeads @returns {Arc[]} */
function arcsWithout(arcs, key, needsHeads) {
  const rest = arcs.filter((arc) => arc[0] !== key && arc[1] !== key);
  const [above] = arcs.filter((arc) => arc[1] === key && arc[0] !== key).sort((a, b) => a[0] - b[0]);
  const orphans = arcs
    .filter(([head, word]) => head === key && word !== key && !rest.some((arc) => arc[1] === word))
    .sort((a, b) => reachable(rest, b[1]).size - reachable(rest, a[1]).size);
  if (!needsHeads || !above || !orphans.length) return rest;
  const heir = above[0] || orphans[0][1];
  /** @type {Arc[]} */
  const hung = orphans.map(([, word, label]) => (word === heir ? [above[0], word, above[2]] : [heir, word, label]));
  return tidy([...rest, ...hung]);
}

/** A word or an empty node. A multiword token that would be left with one word is dissolved.
 * @param {Doc} doc @param {number} key @param {Rules} rules @returns {Doc} */
export function removeNode(doc, key, rules) {
  const range = rangeOf(doc, key);
  if (range?.keys.length === 2) return removeNode(dissolveToken(doc, range), key, rules);
  const word = /** @type {WordNode} */ (nodeOf(doc, key));
  const tokens = tokensOf(doc);
  const at = tokens.indexOf(word);
  if (at > 0) {
    const [before, after] = [tokens[at - 1], tokens[at + 1]];
    const [left, right] = [joinedToNext(before.misc), joinedToNext(word.misc)];
    const leans = (left && /\p{P}$/u.test(before.form)) || (right && /^\p{P}/u.test(after?.form ?? "."));
    doc = respaced(doc, before, (left && right) || (leans && !PUNCTUATION.test(word.form)));
  }
  const cut = inAllLayers(doc, (arcs, layer) =>
    arcsWithout(arcs, key, layer === "target" ? rules.connected : layer === "tree" || reachesEveryWord(doc, arcs)),
  );
  return {
    ...cut,
    nodes: doc.nodes.filter((node) => node.key !== key),
    ranges: doc.ranges.map((one) => ({ ...one, keys: one.keys.filter((other) => other !== key) })),
  };
}

/** Between two words of a multiword token, it joins that. Where the source gives every word a head, it hangs from its
 * neighbour as `dep`.
 * @param {Doc} doc @param {number} at its place among the nodes @param {string} form @returns {[Doc, number]} */
export function insertWord(doc, at, form) {
  const node = newNode(form, false);
  const isWord = (/** @type {WordNode} */ other) => !other.empty;
  const [before, after] = [doc.nodes.slice(0, at).filter(isWord).at(-1), doc.nodes.slice(at).find(isWord)];
  const range = rangeOf(doc, before?.key);
  if (before && range && range === rangeOf(doc, after?.key)) {
    const keys = range.keys.flatMap((key) => (key === before.key ? [key, node.key] : key));
    doc = { ...doc, ranges: doc.ranges.map((one) => (one === range ? { ...one, keys } : one)) };
  } else {
    const [token, gaps] = [range ?? before, tokensOf(doc).slice(0, -1)];
    const unspaced = gaps.length > 1 && gaps.every(({ misc }) => joinedToNext(misc));
    const joined = !!token && joinedToNext(token.misc);
    const leansRight = OPENING.test(form) || (joined && /^\p{P}/u.test(after?.form ?? "."));
    node.misc = withSpacing("_", unspaced || leansRight);
    doc = respaced(doc, token, unspaced || CLOSING.test(form) || (joined && /\p{P}$/u.test(token.form)));
  }
  /** @type {Arc} */
  const link = [(before ?? after)?.key ?? 0, node.key, "dep"];
  const linked = inAllLayers(doc, (arcs, layer) =>
    layer !== "target" && reachesEveryWord(doc, arcs) ? [...arcs, link] : arcs,
  );
  return [{ ...linked, nodes: [...doc.nodes.slice(0, at), node, ...doc.nodes.slice(at)] }, node.key];
}

/** The words from one to another, and the rest of any multiword token among them.
 * @param {Doc} doc @param {number} first @param {number} last */
export function wordsFrom(doc, first, last) {
  const words = doc.nodes.filter((node) => !node.empty);
  const ends = [rangeOf(doc, first)?.keys[0] ?? first, rangeOf(doc, last)?.keys.at(-1) ?? last];
  const [start, end] = ends.map((key) => words.findIndex((word) => word.key === key));
  return words.slice(start, end + 1);
}

/** @param {Doc} doc @param {WordNode[]} words as `wordsFrom` gives them @param {string} form @returns {Doc} */
export function makeToken(doc, words, form) {
  const keys = words.map((word) => word.key);
  const last = words[words.length - 1];
  const misc = withSpacing("_", joinedToNext((rangeOf(doc, last.key) ?? last).misc));
  const others = doc.ranges.filter((range) => !keys.includes(range.keys[0]));
  const bare = words.reduce((so, word) => respaced(so, word, false), doc);
  return { ...bare, ranges: [...others, { ...BLANK_FIELDS, keys, form, misc }] };
}

/** Words that spell the token stay joined in the text. Others (de le, for du) take its place there, with spaces.
 * @param {Doc} doc @param {Multiword} range @returns {Doc} */
export function dissolveToken(doc, range) {
  const words = doc.nodes.filter((node) => range.keys.includes(node.key));
  const spelt = words.map((word) => word.form).join("") === range.form;
  const joined = (/** @type {WordNode} */ word) => (word === words.at(-1) ? joinedToNext(range.misc) : spelt);
  const spaced = words.reduce((so, word) => respaced(so, word, joined(word)), doc);
  return { ...spaced, ranges: doc.ranges.filter((one) => one !== range) };
}

/** In MISC, an empty node may name the word that it is a copy of. @param {Doc} before @param {Doc} doc @returns {Doc} */
export function withCopiesRenumbered(before, doc) {
  const [keys, ids] = [new Map([...numbering(before)].map(([key, id]) => [`CopyOf=${id}`, key])), numbering(doc)];
  const renumbered = (/** @type {string} */ item) => {
    const id = ids.get(keys.get(item) ?? 0);
    return !keys.has(item) ? item : id ? `CopyOf=${id}` : [];
  };
  const nodes = doc.nodes.map((node) => ({ ...node, misc: node.misc.split("|").flatMap(renumbered).join("|") || "_" }));
  return { ...doc, nodes };
}
