// The sentence as SVG: the target graph above the words, the source below. Every mark has a shape or sign of its own.
import { classes, svg } from "./dom.js";
import { formOf, numbering, rangeOf, sameArc, tagOf } from "./edits.js";
import { layOut, layOver } from "./layout.js";
import { allColumns, linesUnder } from "./rows.js";

const LEVEL = 21;
const FOLDED_HEIGHT = 30; // the row of source labels, and the selected word's arc under it
const LABEL_HEIGHT = 18;
const WORD_HEIGHT = 44;
const LINE_HEIGHT = 15;
const FONT = "system-ui, sans-serif";
const SIZES = { word: 17, small: 10.5, label: 12.5 };

/** @type {Map<string, number>} */
const textWidths = new Map();
/** @type {CanvasRenderingContext2D | null} */
let ruler = null;

/** @param {string} text @param {number} size */
function measure(text, size) {
  let width = textWidths.get(size + text);
  if (width === undefined) {
    ruler ??= /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));
    ruler.font = `${size}px ${FONT}`;
    textWidths.set(size + text, (width = ruler.measureText(text).width));
  }
  return width;
}

/**
 * @typedef {object} Marks
 * @property {boolean} rightToLeft
 * @property {Arc[]} [source]
 * @property {boolean} [isFolded] whether the source is one row of labels, and no arcs but the selected word's
 * @property {Selection_} [selection]
 * @property {number} [head] whose card is open, so that the arcs from it stand out
 * @property {number[]} [picked]
 * @property {string[]} [rows] under the words
 * @property {Arc[]} [disputed]
 * @property {[Arc, string][]} [byRules]
 * @property {Proposal[]} [proposed] arcs that the graph lacks
 * @property {Arc[]} [edited]
 * @property {Arc[]} [mended] in the source
 * @property {number[]} [doubtful]
 * @property {number[]} [likelyWrong] the few among those that stand out
 * @property {Arc[]} [faultyArcs]
 * @property {(label: string) => string | undefined} [define]
 * @property {number[]} [marked]
 * @property {Violation[]} [faults]
 * @property {number[]} [unusual]
 * @property {(width: number, height: number) => number} [zoom]
 */

/** @param {Doc} doc @param {Marks} marks */
export function draw(doc, marks) {
  const { source = [], selection, disputed = [], edited = [], doubtful = [], marked = [], faults = [] } = marks;
  const ids = numbering(doc);
  const { rows = ["POS"], mended = [], picked = [], likelyWrong = [], faultyArcs = [], isFolded = false } = marks;
  const folded = isFolded ? source : [];
  const sourceLabel = (/** @type {number} */ key) =>
    folded.flatMap((arc) => (arc[1] === key ? (mended.includes(arc) ? "• " : "") + arc[2] : [])).join(" | ");
  const under = linesUnder(doc, rows);
  const wordHeight = WORD_HEIGHT + LINE_HEIGHT * (under.get(doc.nodes[0].key)?.length ?? 0);
  const selectedLayer = Number(selection?.layer !== "target");
  const faultsOf = (/** @type {number} */ key) => faults.filter((fault) => fault.node === key);
  const words = (marks.rightToLeft ? [...doc.nodes].reverse() : doc.nodes).map((node) => {
    const sign = faultsOf(node.key).length
      ? "⚠ "
      : marks.unusual?.includes(node.key)
        ? "! "
        : likelyWrong.includes(node.key)
          ? "? "
          : "";
    const tag = rows.includes("POS") ? tagOf(doc, node.key) : "_";
    const note = `${sign}${ids.get(node.key)} ${faultsOf(node.key)[0]?.rule ?? (tag === "_" ? "" : tag)}`;
    const range = rangeOf(doc, node.key);
    const share = range ? measure(range.form, SIZES.small) / range.keys.length : 0;
    const small = [note, sourceLabel(node.key), ...(under.get(node.key) ?? []).map(({ text }) => text)].map((one) =>
      measure(one, SIZES.small),
    );
    return { ...node, note, width: Math.max(measure(node.form, SIZES.word), ...small, share) + 10 };
  });
  const among = (/** @type {Arc[]} */ arcs, /** @type {Arc} */ arc) => arcs.some((other) => sameArc(arc, other));
  const labelled = (/** @type {Arc} */ arc, /** @type {string} */ sign) => {
    const text = sign + arc[2];
    return { arc, text, width: measure(text, SIZES.label) + 8 };
  };
  const ruleOf = (/** @type {Arc} */ arc) => marks.byRules?.find(([made]) => sameArc(arc, made))?.[1];
  const standsOut = (/** @type {Arc} */ arc) => among(disputed, arc) && [...likelyWrong, ...marked].includes(arc[1]);
  const about = (/** @type {Arc} */ arc) =>
    [
      [arc[2], marks.define?.(arc[2])].filter(Boolean).join(": "),
      ruleOf(arc) && `Made by the rule ${ruleOf(arc)}`,
      among(disputed, arc) && "The parsers differ on this arc.",
    ].filter(Boolean);
  const target = doc.target.map((arc) =>
    labelled(arc, standsOut(arc) ? "Δ " : among(edited, arc) ? "• " : ruleOf(arc) ? "§ " : ""),
  );
  const below = (isFolded ? [] : source).map((arc) => labelled(arc, among(mended, arc) ? "• " : ""));
  const { placed, xs, widths, width } = layOut(words, [target, below], 4);
  const levelsOf = (/** @type {{ level: number }[]} */ arcs) => Math.max(0, ...arcs.map((one) => one.level));
  const footHeight = wordHeight + (doc.ranges.length ? 18 : 0);
  const depth = footHeight + (folded.length ? FOLDED_HEIGHT : below.length ? levelsOf(placed[1]) * LEVEL + 16 : 4);
  // The zoom must not depend on the selection, or the words would move under the pointer.
  const zoom = marks.zoom?.(width, levelsOf(placed[0]) * LEVEL + 16 + depth) ?? 1;
  const proposed = new Set((marks.proposed ?? []).map(({ arc }) => arc));
  const ghosts = (marks.proposed ?? []).map(({ arc, holders }) => {
    const text = holders.length ? `${arc[2]} (${holders.join(", ")})` : arc[2];
    return { arc, text, width: measure(text, SIZES.label) + 8 };
  });
  placed[0].push(...layOver(ghosts, placed[0], words, xs));
  const top = levelsOf(placed[0]) * LEVEL + 16;
  const [bottom, height] = [top + footHeight, top + depth];

  const lines = svg("g");
  const labels = svg("g");
  placed.forEach((arcs, layer) => {
    for (const one of arcs) {
      const { arc } = one;
      const isOnCard = !layer && arc[0] === marks.head;
      const selected = marks.head ? isOnCard : layer === selectedLayer && sameArc(selection?.arc ?? null, arc);
      const kind = layer
        ? classes({ source: true, related: selection?.node === arc[1], selected })
        : proposed.has(arc)
          ? "proposed"
          : classes({
              target: true,
              disputed: among(disputed, arc),
              strong: standsOut(arc),
              related: !selectedLayer && !marks.head && selection?.node === arc[1],
              selected,
              faulty: among(faultyArcs, arc),
            });
      const [base, up] = layer ? [bottom, -1] : [top, 1];
      const y = base - up * (one.level * LEVEL + 4);
      lines.append(svg("path", { class: `arc ${kind}`, d: route(one.from, one.to, base, y, up) }));
      labels.append(
        svg(
          "g",
          {
            class: `label ${kind}`,
            [layer ? "data-source-arc" : proposed.has(arc) ? "data-proposal" : "data-arc"]: JSON.stringify(arc),
          },
          !layer && svg("title", {}, about(arc).join("\n")),
          svg("rect", {
            x: one.labelX - one.width / 2,
            y: y - LABEL_HEIGHT / 2,
            width: one.width,
            height: LABEL_HEIGHT,
            rx: 4,
          }),
          svg("text", { x: one.labelX, y: y + 4.5, "font-size": SIZES.label }, one.text),
        ),
      );
    }
  });

  const row = svg("g");
  words.forEach((word, index) => {
    const broken = faultsOf(word.key);
    const kind = classes({
      word: true,
      empty: word.empty,
      selected: selection?.node === word.key,
      picked: picked.includes(word.key),
      doubtful: doubtful.includes(word.key),
      strong: likelyWrong.includes(word.key) || marks.unusual?.includes(word.key),
      marked: marked.includes(word.key),
      faulty: broken.length,
    });
    row.append(
      svg(
        "g",
        { class: kind, "data-key": word.key },
        svg("title", {}, [...broken.map((fault) => fault.reason), ...allColumns(word)].join("\n")),
        svg("rect", {
          x: xs[index] - widths[index] / 2,
          y: top + 2,
          width: widths[index],
          height: wordHeight - 4,
          rx: 5,
        }),
        svg("text", { class: "form", x: xs[index], y: top + 21, "font-size": SIZES.word }, word.form),
        svg("text", { class: "note", x: xs[index], y: top + 36, "font-size": SIZES.small }, word.note),
        ...(under.get(word.key) ?? []).map(({ row, text }, line) => {
          const place = { x: xs[index], y: top + 36 + LINE_HEIGHT * (line + 1), "font-size": SIZES.small };
          return text && svg("text", { class: "under", "data-row": row, ...place }, text);
        }),
      ),
    );
  });
  const xOf = (/** @type {number} */ key) => xs[words.findIndex((word) => word.key === key)];
  for (const word of words) {
    const arcs = folded.filter((arc) => arc[1] === word.key);
    const [x, related] = [xOf(word.key), selection?.node === word.key];
    if (!arcs.length) continue;
    const heads = arcs.map(([head, , label]) => `In the source: ${label} of ${formOf(doc, head)}`);
    labels.append(
      svg(
        "g",
        { class: classes({ label: true, source: true, related }), "data-source-arc": JSON.stringify(arcs[0]) },
        svg("title", {}, heads.join("\n")),
        svg("text", { x, y: bottom + 10, "font-size": SIZES.small }, sourceLabel(word.key)),
      ),
    );
    for (const [head] of related ? arcs : [])
      lines.append(
        svg("path", { class: "arc source", d: route(xOf(head || word.key), x, bottom + 14, bottom + 26, -1) }),
      );
  }
  for (const range of doc.ranges) {
    const spots = xs.filter((_, index) => range.keys.includes(words[index].key));
    const [left, right, y] = [Math.min(...spots) - 12, Math.max(...spots) + 12, top + wordHeight];
    row.append(
      svg("path", { class: "range", d: `M${left} ${y - 2}v4H${right}v-4` }),
      svg("text", { class: "range-form", x: (left + right) / 2, y: y + 14, "font-size": SIZES.small }, range.form),
    );
  }
  const size = { width: width * zoom, height: height * zoom, viewBox: `0 0 ${width} ${height}` };
  const selectedAt = xs[words.findIndex(({ key }) => key === selection?.node)] ?? 0;
  const places = {
    "data-zoom": zoom,
    "data-words-at": top * zoom,
    "data-words-end": bottom * zoom,
    "data-selected-at": selectedAt * zoom,
  };
  return svg(
    "svg",
    { ...size, ...places, "font-family": FONT, role: "img", "aria-label": "The sentence's graph" },
    lines,
    labels,
    row,
  );
}

/** @param {number} from @param {number} to @param {number} base @param {number} y @param {number} up */
function route(from, to, base, y, up) {
  const arrow = `V${base}m-3 ${-up * 6}l3 ${up * 6}l3 ${-up * 6}`;
  if (from === to) return `M${to} ${y}${arrow}`;
  const across = Math.sign(to - from) * 6;
  return `M${from} ${base}V${y + up * 6}q0 ${-up * 6} ${across} ${-up * 6}H${to - across}q${across} 0 ${across} ${up * 6}${arrow}`;
}
