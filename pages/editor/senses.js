// Senses, and what the lexicon says of a word: its senses' glosses and roles, and what it lacks.
import { chooser } from "./dialogs.js";
import { button, html } from "./dom.js";
import { definitionOf } from "./labels.js";
import { percent } from "./rivals.js";
import { withoutSubtype } from "./rules.js";

const SENSE_LOOP = "sense "; // how an option's label begins if it is a sense
const WRITABLE_SENSE = /^(?!_$)[^|]+$/;

/** @typedef {import("./sheet.js").Sheet} SenseSheet */

/** The server's newest word on them, so that an entry shows as soon as it is added.
 * @param {SenseSheet} sheet @param {WordNode} word @returns {ListedSense[]} */
function listedFor({ card, latest, doc }, word) {
  const stored = latest.document.nodes[doc.nodes.indexOf(word)];
  return (stored?.form === word.form ? latest.senses[stored.key] : card.senses[word.key]) ?? [];
}

/** Its entry in the lexicon. In a scheme with no senses, that has no name. @param {SenseSheet} sheet @param {WordNode} word */
export function senseOf(sheet, word) {
  return listedFor(sheet, word).find(({ name }) => name === word.sense);
}

/** The names under which a lexicon may list the label: as `role_label` on the server.
 * @param {PageData} data @param {string} label */
function asRole({ rulebook }, label) {
  return [label, withoutSubtype(rulebook, label).replace(/^[RC]-/, "")];
}

/** What the lexicon calls this role of the head. @param {PageData} data @param {SenseSheet} sheet
 * @param {WordNode | undefined} head @param {string} label */
export function roleGloss(data, sheet, head, label) {
  const roles = (head && senseOf(sheet, head)?.roles) ?? {};
  return roles[asRole(data, label).find((name) => Object.hasOwn(roles, name)) ?? ""] ?? "";
}

/** Or else the guideline's definition. @param {PageData} data @param {SenseSheet} sheet @param {WordNode} head
 * @param {string} label */
export function glossOf(data, sheet, head, label) {
  return roleGloss(data, sheet, head, label) || (definitionOf(data, label)?.definition ?? "");
}

/** The word's own sense first, then the likeliest. A digit takes one of the first nine.
 * @param {import("./editor.js").Editor} editor @param {SenseSheet} sheet */
export function pickSense(editor, sheet) {
  const { word, card } = sheet;
  if (!editor.data.guideline.senses) return editor.say("This guideline has no senses.");
  const listed = listedFor(sheet, word).filter(({ name }) => name);
  const chances = new Map(
    card.options.flatMap(([head, key, label, chance]) =>
      head === word.key && key === head && label.startsWith(SENSE_LOOP)
        ? [[label.slice(SENSE_LOOP.length), chance]]
        : [],
    ),
  );
  const others = [...chances.keys(), ...listed.map(({ name }) => name)];
  others.sort((a, b) => (chances.get(b) ?? 0) - (chances.get(a) ?? 0));
  const names = [...new Set([word.sense, ...others])].filter(Boolean);
  names.splice(8, 0, "");
  const set = (/** @type {string} */ sense) =>
    editor.dialogs.closing(() => {
      editor.edit({ ...sheet.doc, nodes: sheet.doc.nodes.map((node) => (node === word ? { ...node, sense } : node)) });
    });
  const rows = names.map((name) => {
    const sense = listed.find((one) => one.name === name);
    const roles = Object.entries(sense?.roles ?? {});
    return {
      text: name ? `${name} ${sense?.gloss ?? ""}` : "No sense: it is no predicate",
      note: [name === word.sense && "now", chances.has(name) && percent(chances.get(name) ?? 0)]
        .filter(Boolean)
        .join(" · "),
      detail: () => roles.map(([label, gloss]) => html("div", {}, html("b", {}, label), ` ${gloss}`)),
      choose: set(name),
    };
  });
  const choices = (/** @type {string} */ typed) => [
    ...rows.filter(({ text }) => text.toLowerCase().includes(typed.toLowerCase())),
    ...(WRITABLE_SENSE.test(typed) && !names.includes(typed)
      ? [{ text: typed, note: "not in the lexicon", choose: set(typed) }]
      : []),
  ];
  editor.dialogs.open(chooser(`Sense of ${word.form}`, choices, { numbered: true }));
}

/** What the lexicon lacks, for the selected word and for those whose sense or arcs were edited.
 * @param {import("./editor.js").Editor} editor @param {SenseSheet} sheet */
export function lexiconWarnings(editor, sheet) {
  const { data } = editor;
  const { doc, card } = sheet;
  const warning = (/** @type {WordNode} */ word, /** @type {string} */ text, /** @type {string} */ key, label = "") => {
    const add = () => editor.post({ kind: "lexicon", sentence: card.id, word, text: key, label });
    const what = data.may_add_labels && button(`Add ${label || key}`, "", add);
    return html("p", { class: "unusual" }, `! ${text} `, what);
  };
  const edited = sheet.edited("target");
  return doc.nodes.flatMap((word) => {
    const isOpen = word === sheet.word || word.sense !== card.document.nodes.find(({ key }) => key === word.key)?.sense;
    const sense = senseOf(sheet, word);
    if (!sense)
      return isOpen && word.sense && data.lists_senses
        ? [warning(word, `The lexicon has no sense ${word.sense} for “${word.form}”.`, word.sense)]
        : [];
    const labels = (isOpen ? doc.target : edited).flatMap((arc) => (arc[0] === word.key ? [arc[2]] : []));
    return [...new Set(labels)]
      .filter((label) => asRole(data, label).some((name) => data.role_labels.includes(name)))
      .filter((label) => !asRole(data, label).some((name) => Object.hasOwn(sense.roles, name)))
      .map((label) => warning(word, `In the lexicon, ${sense.key} has no role ${label}.`, sense.key, label));
  });
}
