// The menus, and the palette in which every command can be searched.
import { chooser } from "./dialogs.js";
import { button, html } from "./dom.js";

const MOUSE =
  "With the mouse: drag from a head to a word to add an arc. Drag a label onto a word to make that word its head, or with Shift its dependent. Click a label to change, reverse or delete it. Shift+click selects a stretch of words, and Ctrl+click single ones.";

/** @typedef {import("./keys.js").Entry} MenuEntry */

/** A tree has no empty nodes, and most guidelines have no senses. @param {PageData} data @param {string} key */
function applies({ rulebook, guideline }, key) {
  return key === "0" ? guideline.senses : rulebook.empty_nodes || !/^(Shift\+)?e$/.test(key);
}

/** @param {import("./editor.js").Editor} editor @param {HTMLElement} opener @param {MenuEntry[]} entries */
export function openMenu(editor, opener, entries) {
  const items = entries
    .filter(([[key]]) => key !== "1" && applies(editor.data, key))
    .map(([[key], shown, text]) => {
      const repeated = key === "." && editor.lastEdit ? `: ${editor.lastEdit.text}` : "";
      return button(text + repeated, shown, () => editor.keyboard.run(key), { role: "menuitem" });
    });
  const onkeydown = (/** @type {KeyboardEvent} */ event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) items.at((items.findIndex((item) => item === event.target) + step) % items.length)?.focus();
    if (step) event.preventDefault();
  };
  editor.dialogs.open(html("div", { class: "dialog menu", role: "menu", onkeydown }, ...items), undefined, opener);
}

/** @param {import("./editor.js").Editor} editor @param {MenuEntry[]} entries */
export function openPalette(editor, entries) {
  const choices = (/** @type {string} */ typed) => {
    const words = typed.toLowerCase().split(/\s+/);
    return entries
      .filter(([[key]]) => applies(editor.data, key))
      .filter(([, shown, text]) => words.every((word) => `${text} ${shown}`.toLowerCase().includes(word)))
      .map(([[key], shown, text]) => ({ text, note: shown, choose: () => editor.keyboard.run(key, true) }));
  };
  const palette = chooser("Commands and their keys", choices);
  palette.classList.add("palette");
  palette.append(html("small", {}, MOUSE));
  editor.dialogs.open(palette, undefined, editor.view.tools);
}
