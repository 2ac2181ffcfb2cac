// Why this arc? What each parser says about it, and the most similar places that people decided.
import { html } from "./dom.js";
import { arrowBetween } from "./edits.js";
import { percent } from "./rivals.js";

/** The server numbers the nodes of the graph that it last stored. Ours have keys, but stand in the same order.
 * @param {import("./sheet.js").Sheet} sheet @param {number} key */
function storedNumber({ doc, latest }, key) {
  const { nodes } = latest.document;
  if (nodes.length !== doc.nodes.length) return undefined;
  return key && nodes[doc.nodes.findIndex((node) => node.key === key)].key;
}

/** For the selected arc, or for a word with no arc. They follow an edit with its save.
 * @param {PageData} data @param {import("./sheet.js").Sheet} sheet */
export function evidenceFor(data, sheet) {
  const { node, arc, layer } = sheet.selection;
  const [word, head] = [storedNumber(sheet, node), arc && storedNumber(sheet, arc[0])];
  if (data.current !== sheet.card.id || layer !== "target") return undefined;
  return data.evidence.find((one) => one.word === word && (!arc || one.head === head));
}

/** @param {import("./editor.js").Editor} editor @param {import("./sheet.js").Sheet} sheet @param {Evidence} evidence */
export function evidenceList(editor, { latest }, { head, word, members, precedents }) {
  const says = members.map(({ member, label, probability }) =>
    [`${member}:`, label || "no arc", percent(probability)].filter(Boolean).join(" "),
  );
  const rows = precedents.map((place) => {
    const open = (/** @type {MouseEvent} */ event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return; // in another tab
      event.preventDefault();
      editor.visit(place.sentence, [place.head, place.word, place.label]);
    };
    return html(
      "a",
      {
        class: "precedent",
        href: editor.link(place.sentence),
        title: `${place.likeness}. Click to open it; B comes back.`,
        onclick: open,
      },
      html("b", {}, place.label || "no arc"),
      html("span", { dir: "auto" }, place.excerpt),
    );
  });
  const ends = html("b", {}, arrowBetween(latest.document, head, word));
  return [
    html(
      "p",
      { class: "title" },
      "Decided places like ",
      ends,
      " ",
      editor.view.showsParsers && html("small", {}, says.join("  ·  ")),
    ),
    ...rows,
    !rows.length && html("p", { class: "muted" }, "People have decided no similar place yet."),
  ];
}
