// Where words, arcs and labels go. An arc has a level of its own over its span, and words move apart until its
// label fits between its ends, so no label can touch another or a word.

const PORT_GAP = 7;
const LABEL_INSET = 7;

/** @typedef {{ arc: Arc, text: string, width: number }} Labelled */
/** @typedef {Labelled & { left: number, right: number, level: number, from: number, to: number, labelX: number }} Placed */

/** @param {Labelled[]} arcs @param {Map<number, number>} column @returns {Placed[]} */
function stacked(arcs, column) {
  const placed = arcs.map((one) => {
    const ends = [column.get(one.arc[0] || one.arc[1]) ?? 0, column.get(one.arc[1]) ?? 0];
    return { ...one, left: Math.min(...ends), right: Math.max(...ends), level: 0, from: 0, to: 0, labelX: 0 };
  });
  const span = (/** @type {Placed} */ one) => one.right - one.left || column.size; // tops go last, above the rest
  placed.sort(
    (a, b) => span(a) - span(b) || a.left - b.left || a.arc[0] - b.arc[0] || a.arc[2].localeCompare(b.arc[2]),
  );
  const height = new Array(column.size + 1).fill(0); // over the gap before each column
  for (const one of placed) {
    const [first, end] = one.left < one.right ? [one.left + 1, one.right + 1] : [one.left, one.left + 2];
    one.level = 1 + Math.max(...height.slice(first, end));
    height.fill(one.level, first, end);
  }
  return placed;
}

/** Spread the arcs that meet at a word, the lowest outermost so that they do not cross.
 * `from` and `to` become offsets from the word's middle. Returns how wide each word's ports are.
 * @param {Placed[]} placed @param {Map<number, number>} column */
function spreadPorts(placed, column) {
  /** @type {{ one: Placed, end: "from" | "to", order: number }[][]} */
  const ports = Array.from(column, () => []);
  for (const one of placed) {
    const to = column.get(one.arc[1]) ?? 0;
    const from = one.left + one.right - to;
    ports[to].push({ one, end: "to", order: Math.sign(from - to) / one.level });
    if (from !== to) ports[from].push({ one, end: "from", order: Math.sign(to - from) / one.level });
  }
  return ports.map((list) => {
    list.sort((a, b) => a.order - b.order);
    list.forEach(({ one, end }, index) => (one[end] = (index - (list.length - 1) / 2) * PORT_GAP));
    return list.length * PORT_GAP;
  });
}

/** Arcs that come and go with the selection. They move no word, and take the lowest level that is free.
 * @param {Labelled[]} arcs @param {Placed[]} placed @param {{ key: number }[]} words @param {number[]} xs
 * @returns {Placed[]} */
export function layOver(arcs, placed, words, xs) {
  const all = [...placed];
  const columnOf = (/** @type {number} */ key) => words.findIndex((word) => word.key === key);
  for (const one of arcs) {
    const [head, word] = [columnOf(one.arc[0] || one.arc[1]), columnOf(one.arc[1])];
    const way = Math.sign(head - word);
    const [from, to] = [xs[head] - way * 3, xs[word] + way * 3];
    const beside = to + way * (LABEL_INSET + one.width / 2);
    const labelX = Math.max(one.width / 2, Math.min(beside, xs[xs.length - 1] - one.width / 2 + 16));
    const [start, end] = [Math.min(from, to, labelX - one.width / 2), Math.max(from, to, labelX + one.width / 2)];
    const meets = (/** @type {Placed} */ other) =>
      Math.min(other.from, other.to, other.labelX - other.width / 2) < end &&
      Math.max(other.from, other.to, other.labelX + other.width / 2) > start;
    const taken = all.filter(meets).map(({ level }) => level);
    let level = 1;
    while (taken.includes(level)) level++;
    all.push({ ...one, left: Math.min(head, word), right: Math.max(head, word), level, from, to, labelX });
  }
  return all.slice(placed.length);
}

/**
 * @param {{ key: number, width: number }[]} words from left to right
 * @param {Labelled[][]} layers
 * @param {number} gap between words
 */
export function layOut(words, layers, gap) {
  const column = new Map(words.map((word, index) => [word.key, index]));
  const placed = layers.map((arcs) => stacked(arcs, column));
  const ports = placed.map((arcs) => spreadPorts(arcs, column));
  const widths = words.map((word, index) => Math.max(word.width, ...ports.map((layer) => layer[index])));
  /** @type {Placed[][]} */
  const endingAt = words.map(() => []);
  for (const one of placed.flat()) {
    if (one.left < one.right) endingAt[one.right].push(one);
    else widths[one.left] = Math.max(widths[one.left], one.width + 2 * Math.abs(one.to));
  }
  const pointsRight = (/** @type {Placed} */ one) => column.get(one.arc[1]) === one.right;
  /** @type {number[]} */
  const xs = [];
  widths.forEach((width, index) => {
    let x = (index ? xs[index - 1] + widths[index - 1] / 2 + gap : 8) + width / 2;
    for (const one of endingAt[index]) {
      const inwards = pointsRight(one) ? one.from - one.to : one.to - one.from;
      x = Math.max(x, xs[one.left] + inwards + one.width + 2 * LABEL_INSET);
    }
    xs.push(x);
  });
  for (const one of placed.flat()) {
    one.to += xs[pointsRight(one) ? one.right : one.left];
    one.from = one.left === one.right ? one.to : one.from + xs[pointsRight(one) ? one.left : one.right];
    // Beside the dependent, where it is read, and in sight however long the arc is.
    one.labelX = one.to + Math.sign(one.from - one.to) * (LABEL_INSET + one.width / 2);
  }
  return { placed, xs, widths, width: xs[xs.length - 1] + widths[widths.length - 1] / 2 + 8 };
}
