// A head's card: its sense, the arcs that lead from it, and the usual roles that it lacks.
import { button, html } from "./dom.js";
import { formOf, numbering, placeArc, reachable, tagOf } from "./edits.js";
import { percent } from "./rivals.js";
import { allows, violations } from "./rules.js";
import { glossOf, senseOf } from "./senses.js";

const MOST_SLOTS = 3;
const WORDS_IN_A_SLOT = 3; // so that each has a digit
const WORDS_IN_A_PHRASE = 9;

/** @typedef {import("./sheet.js").Sheet} CardSheet */

/** In reading order. @param {Doc} doc @param {number} head */
export function arcsFrom(doc, head) {
  return doc.nodes.flatMap(({ key }) => doc.target.filter((arc) => arc[0] === head && arc[1] === key));
}

/** The word with what hangs from it in the source, less the part that the head is in.
 * @param {PageData} data @param {Doc} doc @param {Arc} arc */
function phraseOf(data, doc, [head, word]) {
  const source = doc[data.source_layer].length ? doc[data.source_layer] : doc.target;
  const under = reachable(
    source.filter((arc) => arc[1] !== head),
    word,
  );
  const nodes = doc.nodes.filter(({ key }) => key === word || (under.has(key) && tagOf(doc, key) !== "PUNCT"));
  const start = Math.max(0, nodes.findIndex(({ key }) => key === word) + 3 - WORDS_IN_A_PHRASE);
  const shown = nodes.slice(start, start + WORDS_IN_A_PHRASE);
  const words = shown.flatMap(({ key, form }) => [key === word ? html("b", {}, form) : form, " "]);
  return html("bdi", { class: "phrase" }, start > 0 && "… ", ...words, start + shown.length < nodes.length && "…");
}

/** By the parsers' probabilities, and then by nearness in the source and by how often such a word has the label.
 * @param {PageData} data @param {CardSheet} sheet @param {string} label @returns {Arc[]} */
function likeliestWords(data, { card, doc, word }, label) {
  const { counts } = /** @type {Usage} */ (JSON.parse(data.usage));
  const [head, source] = [word.key, doc[data.source_layer]];
  const above = source.flatMap((arc) => (arc[1] === head ? [arc[0]] : []));
  const scoreOf = (/** @type {number} */ key) => {
    const own = card.options.filter((option) => option[0] === head && option[1] === key);
    const believed = own.reduce((sum, option) => sum + option[3] * (option[2] === label ? 10 : 1), 0);
    const heads = source.flatMap((arc) => (arc[1] === key ? [arc[0]] : []));
    const nearness = heads.includes(head) ? 1 : [key, ...heads].some((one) => above.includes(one)) ? 0.5 : 0.1;
    const used = (counts[`${tagOf(doc, head)} ${tagOf(doc, key)}`]?.[label] ?? 0) / (counts[""]?.[label] ?? 1);
    const isTaken = doc.target.some((arc) => arc[0] === head && arc[1] === key);
    return believed + (nearness * (used + 0.01)) / (isTaken ? 3 : 1);
  };
  const faults = violations(doc, data.rulebook).length;
  const ranked = doc.nodes
    .flatMap(({ key }) => (key === head ? [] : [{ key, score: scoreOf(key) }]))
    .sort((a, b) => b.score - a.score)
    .slice(0, 2 * WORDS_IN_A_SLOT);
  return ranked
    .map(({ key }) => /** @type {Arc} */ ([head, key, label]))
    .filter((arc) => violations(placeArc(doc, arc, null, data.guideline.rules), data.rulebook).length <= faults)
    .slice(0, WORDS_IN_A_SLOT);
}

/** The lexicon's roles that the selected head lacks, or else those that are usual for its part of speech.
 * @param {PageData} data @param {CardSheet} sheet */
export function emptySlots(data, sheet) {
  const { doc, word } = sheet;
  const listed = Object.keys(senseOf(sheet, word)?.roles ?? {}).filter((label) => data.role_labels.includes(label));
  const usual = /** @type {Usage} */ (JSON.parse(data.usage)).roles[tagOf(doc, word.key)] ?? [];
  const own = arcsFrom(doc, word.key).map((arc) => arc[2]);
  return (listed.length ? listed : usual)
    .filter((label) => !own.includes(label) && allows(data.rulebook, label))
    .slice(0, MOST_SLOTS)
    .map((label) => ({ label, arcs: likeliestWords(data, sheet, label) }));
}

/** @param {PageData} data @param {CardSheet} sheet @param {string} label */
function roleName(data, sheet, label) {
  const gloss = glossOf(data, sheet, sheet.word, label);
  return html("span", { class: "role", title: gloss || null }, html("b", {}, label), " ", html("small", {}, gloss));
}

/** @param {import("./editor.js").Editor} editor @param {CardSheet} sheet */
function senseButton({ view }, sheet) {
  const { word, card } = sheet;
  const gloss = senseOf(sheet, word)?.gloss;
  const chance = card.options.find(([head, , label]) => head === word.key && label === `sense ${word.sense}`)?.[3];
  const text = [word.sense || "No sense", gloss && `“${gloss}”`, chance && percent(chance)].filter(Boolean).join(" ");
  return view.command(text, "0", "0", { class: "sense" });
}

/** @param {import("./editor.js").Editor} editor @param {CardSheet} sheet */
export function headCard(editor, sheet) {
  const { data, view } = editor;
  const { doc, word, card } = sheet;
  const [ids, lemma] = [numbering(doc), word.lemma === "_" ? word.form : word.lemma];
  const address = `?${new URLSearchParams({ project: data.project, lemma: lemma.toLowerCase() })}`;
  const title = html(
    "div",
    { class: "row title" },
    html("span", {}, "Card of ", html("b", {}, html("bdi", {}, word.form))),
    data.guideline.senses && senseButton(editor, sheet),
    html("small", { class: "grow" }, sheet.isConfirmed(word.key) && "✓ confirmed"),
    card.may_confirm && !data.by_head && html("a", { href: address }, "All its uses"),
    view.command("Close", ","),
  );
  const filled = arcsFrom(doc, word.key).map((arc, row, all) => {
    const onclick = () => {
      sheet.row = row;
      editor.render();
    };
    const about = { class: "argument", "aria-current": String(row === Math.min(sheet.row, all.length - 1)), onclick };
    return html("div", about, roleName(data, sheet, arc[2]), phraseOf(data, doc, arc));
  });
  let digit = 0;
  const empty = emptySlots(data, sheet).map(({ label, arcs }) => {
    const words = arcs.map(([, key]) => {
      const own = String(++digit);
      return button(`${formOf(doc, key)} (${ids.get(key)})`, own, () => editor.keyboard.run(own));
    });
    return html("div", { class: "argument slot" }, roleName(data, sheet, label), html("span", {}, ...words));
  });
  const hint = filled.length
    ? "Label, Head (another word) and Delete act on the marked line."
    : "No arc leads from it.";
  return [title, ...filled, ...empty, html("small", {}, `${hint} Add gives it an argument.`)];
}

/** The selected head's arcs in a line or two, while its card is closed.
 * @param {import("./editor.js").Editor} editor @param {CardSheet} sheet */
export function cardSummary(editor, sheet) {
  const { doc, word } = sheet;
  const arcs = arcsFrom(doc, word.key).flatMap(([, key, label]) => [
    html(
      "span",
      { title: glossOf(editor.data, sheet, word, label) || null },
      html("b", {}, label),
      " ",
      formOf(doc, key),
    ),
    " ",
  ]);
  const mayHaveSense = word.sense || sheet.card.options.some(([head, key]) => head === word.key && key === head);
  const buttons = [editor.view.command("Its card", ","), mayHaveSense && senseButton(editor, sheet)];
  return arcs.length || mayHaveSense ? [...buttons, " ", ...arcs] : [];
}
