// Edits of several arcs at once. Like the others, each takes a document and returns a new one.
import { changeArcs, headsOf, placeArc, reachable, setTop } from "./edits.js";
import { allows, withoutSubtype } from "./rules.js";

/** Add arcs in place of `replaced`. A head that hung below its new dependents takes their place, so no cycle arises.
 * @param {Doc} doc @param {Arc[]} arcs @param {Arc[]} replaced @param {Rules} rules */
export function placeArcs(doc, arcs, replaced, rules) {
  const words = new Set(arcs.map((arc) => arc[1]));
  let result = arcs.reduce((so, arc) => placeArc(so, arc, null, rules), changeArcs(doc, replaced, []));
  for (const head of new Set(rules.acyclic ? arcs.map((arc) => arc[0]) : [])) {
    const below = reachable(result.target, head);
    if (words.has(head) || !below.has(head)) continue;
    const circular = headsOf(result, head).filter(([above]) => below.has(above));
    const freed = doc.target.filter(
      ([above, word]) => words.has(word) && !below.has(above) && reachable(doc.target, word).has(head),
    );
    /** @type {Arc[]} */
    const taken = freed.map(([above, , label]) => [above, head, label]);
    result = taken.reduce((so, arc) => placeArc(so, arc, null, rules), changeArcs(result, [...circular, ...freed], []));
  }
  return result;
}

/** With their labels. The new head stays where it is, and so does what it hangs from if that would be a cycle.
 * @param {Doc} doc @param {number} from @param {number} to @param {Rules} rules */
export function moveDependents(doc, from, to, rules) {
  const own = doc.target.filter(([head, word]) => head === from && word !== to);
  const moved = own.filter(([, word]) => !rules.acyclic || !reachable(doc.target, word).has(to));
  const result = moved.reduce((so, arc) => placeArc(so, [to, arc[1], arc[2]], arc, rules), doc);
  return { result, moved: moved.length, left: own.length - moved.length };
}

/** The guideline's nearest label: the same, the same but for its subtype or case, or what the target has there already.
 * Failing those it stays the source's, and shows as a fault. No label is guessed.
 * @param {Doc} doc @param {Arc} arc @param {Rulebook} book @param {string} rootLabel */
function labelInTarget(doc, [head, word, label], book, rootLabel) {
  if (!head && rootLabel) return rootLabel;
  if (allows(book, label)) return label;
  const listed = [label, withoutSubtype({ ...book, subtype_marks: ":@" }, label)].map((wanted) =>
    book.labels.find((name) => name.toLowerCase() === wanted.toLowerCase()),
  );
  return listed.find(Boolean) ?? headsOf(doc, word).find((arc) => arc[0] === head)?.[2] ?? label;
}

/** A word's source arcs, or with `whole` those of its subtree too. What the rules allow beside them stays.
 * @param {Doc} doc @param {number} key @param {Arc[]} own @param {boolean} whole
 * @param {Pick<PageData, "guideline" | "rulebook" | "source_layer">} data */
export function copyFromSource(doc, key, own, whole, { guideline, rulebook, source_layer }) {
  const source = doc[source_layer];
  const below = new Set(whole ? [key, ...reachable(source, key)] : []);
  const barred = doc.nodes.filter((node) => node.empty && !rulebook.empty_nodes).map((node) => node.key);
  /** @type {Arc[]} */
  const arcs = [...new Set([...own, ...source.filter(([head]) => below.has(head))])]
    .filter(([head, word]) => head !== word && !barred.includes(head) && !barred.includes(word))
    .map((arc) => [arc[0], arc[1], labelInTarget(doc, arc, rulebook, guideline.root_label)]);
  const lacking = arcs.filter(([head, word]) => !head && !headsOf(doc, word).some((arc) => !arc[0]));
  const topped = lacking.reduce((so, [, word, label]) => setTop(so, word, label, guideline.rules), doc);
  return { result: placeArcs(topped, arcs, [], guideline.rules), arcs };
}
