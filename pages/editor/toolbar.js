// The six commonest commands as buttons, and menus for the rest.
import { button, counted, html } from "./dom.js";
import { MENUS } from "./keys.js";
import { openMenu } from "./menus.js";

/** @param {import("./editor.js").Editor} editor @param {import("./sheet.js").Sheet} sheet */
export function toolButtons(editor, { selection, picked, past }) {
  const command = editor.view.command.bind(editor.view);
  const group = (/** @type {import("./dom.js").Child[]} */ ...buttons) => html("span", { class: "group" }, ...buttons);
  const menus = Object.entries(MENUS).map(([name, entries]) => {
    const opener = button(name, "", () => openMenu(editor, opener, entries), { "aria-haspopup": "menu" });
    return opener;
  });
  return [
    group(
      command("Label", "L"),
      command("Head", "H"),
      command("Add", "A"),
      command("Delete", "D", "d", { disabled: !selection.arc && !picked.length && !editor.isCardOpen }),
      command("Undo", "Z", "z", { disabled: !past.length }),
      command("Comment", "C"),
    ),
    group(...menus),
    html("span", { class: "grow" }),
    command("Search commands", "?"),
  ];
}

/** Says so whenever the keys act on more than one word, or on the source.
 * @param {import("./editor.js").Editor} editor @param {import("./sheet.js").Sheet} sheet */
export function selectionBar({ view }, { selection, picked, picking, group, word }) {
  const inSource = selection.layer !== "target";
  const bold = (/** @type {string} */ text) => html("b", {}, html("bdi", {}, text));
  const done = view.command(picked.length || picking ? "Deselect" : "Back to the target", "Esc", "Escape");
  if (!picked.length && !picking)
    return inSource ? [html("span", {}, "You are correcting the source arc of ", bold(word.form), "."), done] : [];
  const forms = picked.length ? group.map((one) => one.form).join(" ") : "";
  return [
    html("span", {}, `${counted(picked.length, "word")} selected${inSource ? " in the source" : ""}: `, bold(forms)),
    picking && html("span", { class: "muted" }, "Click others, or move on and press V."),
    picked.length > 0 && view.command("One head and label", "H"),
    done,
  ];
}
