// The analyses on offer: all of the selected word's, and the best ones of the other likely errors.
import { html } from "./dom.js";
import { changeArcs, formOf, headsOf, nodeOf, numbering } from "./edits.js";
import { definitionOf } from "./labels.js";
import { violations, warnings } from "./rules.js";

const MOST_RIVALS = 9; // one for each digit
const OTHER_WORDS = 5;
const RIVALS_OF_OTHERS = 3;
const LETTERS_IN_A_LINE = 52;
const NO_OTHER = "No other analysis is on offer. Change it with Label, Head or Add.";
const NO_RIVALS = {
  whole: NO_OTHER,
  spot: NO_OTHER,
  audit: "An audit shows no other analyses.",
  adjudication: "Both versions agree on this word.",
};

/** @typedef {import("./sheet.js").Sheet} RivalSheet */

/** @param {number | null} share */
export function percent(share) {
  return share === null ? "" : share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`;
}

/** @param {number} key @param {Rival} rival @returns {Arc[]} */
export function arcsOfRival(key, rival) {
  return rival.arcs.map(([head, label]) => [head, key, label]);
}

/** Names the button's analysis for scripts that drive the page. @param {number} key @param {Rival} rival */
function analysisName(key, rival) {
  const arcs = arcsOfRival(key, rival).map((arc) => arc.join(" "));
  return JSON.stringify([...(arcs.length ? arcs.sort() : [key]), ...(rival.sense ? [rival.sense] : [])]);
}

/** @param {Doc} doc @param {number} key @param {Rival} rival */
function isTaken(doc, key, rival) {
  if (rival.sense !== null && rival.sense !== nodeOf(doc, key)?.sense) return false;
  return String(arcsOfRival(key, rival).map(String).sort()) === String(headsOf(doc, key).map(String).sort());
}

/** What `check` would find after taking the rival, and does not find now.
 * @param {typeof violations} check @param {Doc} doc @param {number} key @param {Rival} rival @param {Rulebook} book */
function addedBy(check, doc, key, rival, book) {
  const known = check(doc, book).map(({ rule }) => rule);
  const after = check(changeArcs(doc, headsOf(doc, key), arcsOfRival(key, rival)), book);
  return after.find(({ rule }) => !known.includes(rule) || (check === warnings && after.length > known.length));
}

/** A word's analyses that fit the graph as it is now, likeliest first. An adjudicator gets both versions as they are.
 * @param {RivalSheet} sheet @param {number} key @param {Rulebook} book */
export function rivalsOf({ card, doc }, key, book) {
  const present = (card.rivals[key] ?? []).filter(({ arcs }) => arcs.every(([head]) => !head || nodeOf(doc, head)));
  if (card.mode === "adjudication") return present;
  return present
    .filter((rival) => !addedBy(violations, doc, key, rival, book))
    .sort((a, b) => (b.probability ?? -1) - (a.probability ?? -1))
    .slice(0, MOST_RIVALS);
}

/** @param {PageData} data @param {Doc} doc @param {Rival} rival @returns {import("./dom.js").Child[]} */
function inWords(data, doc, { arcs, sense }) {
  const ids = numbering(doc);
  const words = arcs.flatMap(([head, label], at) => [
    at > 0 && " + ",
    html("b", { title: definitionOf(data, label)?.definition || null }, label),
    ...(head ? [" ", html("bdi", {}, formOf(doc, head)), html("sub", {}, ids.get(head))] : []),
  ]);
  const ofSense = sense === null ? [] : [", ", html("b", {}, sense || "no sense")];
  return [...(words.length ? words : ["no head"]), ...ofSense];
}

/** Says so if the word was opened with an analysis that no parser chose, because the guideline forbade theirs.
 * @param {PageData} data @param {RivalSheet} sheet */
function overruling(data, { card, word }) {
  const { document } = card;
  const chosen = (card.rivals[word.key] ?? []).filter(({ parsers }) => Object.keys(parsers).length);
  const reasons = chosen.map((rival) =>
    isTaken(document, word.key, rival)
      ? undefined
      : (addedBy(warnings, document, word.key, rival, data.rulebook) ??
        addedBy(violations, document, word.key, rival, data.rulebook)),
  );
  if (card.mode === "adjudication" || !reasons.length || !reasons.every(Boolean)) return null;
  return html("p", { class: "overruled" }, `The guideline overruled all the parsers here. ${reasons[0]?.reason}`);
}

/** @param {import("./editor.js").Editor} editor @param {RivalSheet} sheet */
export function rivalList(editor, sheet) {
  const { card, doc, word } = sheet;
  const { data, view } = editor;
  const ofPeople = card.mode === "adjudication";
  const rows = rivalsOf(sheet, word.key, data.rulebook).map((rival, index) => {
    const chosen = isTaken(doc, word.key, rival);
    const parsers = Object.entries(rival.parsers)
      .map(([name, share]) => (ofPeople ? name : `${name} ${percent(share)}`.trim()))
      .join(", ");
    const who = parsers || (rival.from_precedents && "like a decided place");
    const onclick = () => editor.keyboard.run(String(index + 1));
    return html(
      "button",
      {
        type: "button",
        class: "rival",
        "aria-pressed": String(chosen),
        "data-analysis": analysisName(word.key, rival),
        onclick,
      },
      html("kbd", {}, String(index + 1)),
      html("span", { class: "grow" }, ...inWords(data, doc, rival), chosen && " ✓"),
      (ofPeople || view.showsParsers || rival.probability === null) && html("small", {}, who),
      !ofPeople && rival.probability !== null && html("span", { class: "share" }, percent(rival.probability)),
    );
  });
  const toggle = () => {
    view.showsParsers = !view.showsParsers;
    editor.render();
  };
  const about = "LS and GGLT are neural parsers that learn in two different ways. LINEAR is a small, quick one.";
  const hasFigures = rows.length > 0 && !ofPeople;
  const title = html(
    "div",
    { class: "row title" },
    html("span", {}, "Analyses of ", html("b", {}, html("bdi", {}, word.form))),
    html("small", { class: "grow" }, hasFigures && "with the chance that each is right"),
    hasFigures &&
      html(
        "button",
        { type: "button", "aria-pressed": String(view.showsParsers), title: about, onclick: toggle },
        "Each parser",
      ),
    view.command("Next doubt", "N"),
  );
  const list = html("div", { class: rows.length > 5 && !view.showsParsers ? "choices two" : "choices" }, ...rows);
  return [title, list, !rows.length && html("p", { class: "muted" }, NO_RIVALS[card.mode])];
}

/** The next likeliest errors, each with its best other analyses, so that one click corrects it.
 * @param {import("./editor.js").Editor} editor @param {RivalSheet} sheet */
export function otherDoubts(editor, sheet) {
  const { data } = editor;
  const open = sheet.doubtful.filter((key) => key !== sheet.word.key && sheet.isUntouched(key));
  const lines = (sheet.card.mode === "adjudication" ? [] : open).slice(0, OTHER_WORDS).map((key) => {
    const rivals = rivalsOf(sheet, key, data.rulebook);
    const best = rivals.filter((rival) => !isTaken(sheet.doc, key, rival)).slice(0, RIVALS_OF_OTHERS);
    let letters = 0;
    const others = best.filter(({ arcs }, at) => {
      letters += Math.max(9, arcs.map(([head, label]) => `${label} ${formOf(sheet.doc, head)}00`).join(" + ").length);
      return !at || letters <= LETTERS_IN_A_LINE;
    });
    const take = (/** @type {Rival} */ rival) => () => {
      editor.actions?.select(key);
      editor.actions?.takeRival(rivals.indexOf(rival));
    };
    return html(
      "div",
      { class: "other", "data-word": key },
      html("a", { class: "form", onclick: () => editor.actions?.select(key) }, formOf(sheet.doc, key)),
      ...others.map((rival) =>
        html(
          "button",
          { type: "button", "data-analysis": analysisName(key, rival), onclick: take(rival) },
          ...inWords(data, sheet.doc, rival),
        ),
      ),
    );
  });
  const title = html("p", { class: "title" }, "Other doubts ", html("small", {}, "and what each might be instead"));
  return [overruling(data, sheet), lines.length > 0 && title, ...lines];
}
