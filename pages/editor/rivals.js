// The list of the selected word's analyses.
import { html } from "./dom.js";
import { formOf, headsOf, numbering } from "./edits.js";

const NO_OTHER = "No other analysis of this word is on offer.";
const NO_RIVALS = {
  whole: NO_OTHER,
  spot: NO_OTHER,
  audit: "An audit shows no other analyses.",
  adjudication: "Both versions agree on this word.",
};

/** @param {number | null} share */
export function percent(share) {
  return share === null ? "" : share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`;
}

/** @param {import("./editor.js").Editor} editor @param {import("./sheet.js").Sheet} sheet */
export function rivalList(editor, { card, doc, word, rivals }) {
  const ofPeople = card.mode === "adjudication";
  const ids = numbering(doc);
  const now = headsOf(doc, word.key)
    .map((arc) => [arc[0], arc[2]].join(" "))
    .sort()
    .join();
  const rows = rivals.map((rival, index) => {
    const chosen =
      rival.arcs
        .map((arc) => arc.join(" "))
        .sort()
        .join() === now;
    const arcs = rival.arcs.flatMap(([head, label], at) => [
      at > 0 && " + ",
      html("b", {}, label),
      " of ",
      html("bdi", {}, formOf(doc, head)),
      html("sub", {}, ids.get(head)),
    ]);
    const parsers = Object.entries(rival.parsers)
      .map(([name, share]) => (ofPeople ? name : `${name} ${percent(share)}`.trim()))
      .join(", ");
    return html(
      "button",
      {
        type: "button",
        class: "rival",
        "aria-pressed": String(chosen),
        onclick: () => editor.run(String(index + 1)),
      },
      html("kbd", {}, String(index + 1)),
      html("span", { class: "grow" }, ...(arcs.length ? arcs : ["no head"]), chosen && " ✓"),
      html("small", {}, parsers || (rival.from_precedents && "like a decided place")),
      !ofPeople && html("span", { class: "share" }, percent(rival.probability)),
    );
  });
  const title = html(
    "div",
    { class: "row" },
    html("span", { class: "grow" }, "Analyses of ", html("b", {}, html("bdi", {}, word.form))),
    editor.view.command("Next doubtful word", "N"),
  );
  return html(
    "div",
    { class: "rivals" },
    title,
    ...rows,
    !rows.length && html("p", { class: "muted" }, NO_RIVALS[card.mode]),
  );
}
