// A button for each command, so that the mouse reaches all that the keys do.
import { counted, html } from "./dom.js";

/** @param {import("./editor.js").Editor} editor @param {import("./sheet.js").Sheet} sheet */
export function toolButtons(editor, { selection, picked, picking, past, future }) {
  const { view, lastEdit, actions } = editor;
  const command = view.command.bind(view);
  const needsArc = { disabled: !selection.arc };
  const needsArcs = { disabled: !selection.arc && !picked.length };
  const group = (/** @type {import("./dom.js").Child[]} */ ...buttons) => html("span", { class: "group" }, ...buttons);
  return [
    group(
      command("Label", "L", "l", needsArcs),
      command("Head", "H"),
      command("Add", "A"),
      command("Reverse", "R", "r", needsArc),
      command("Delete", "D", "d", needsArcs),
      command(actions?.arcs.rules.single_root ? "Root" : "Top", "T"),
    ),
    group(
      command("Several words", "V", "v", { "aria-pressed": String(picking) }),
      command("Move dependents", "K"),
      command("Repeat", ".", ".", lastEdit ? { title: `Again: ${lastEdit.text}` } : { disabled: true }),
    ),
    group(
      command("Undo", "Z", "z", { disabled: !past.length }),
      command("Redo", "Y", "y", { disabled: !future.length }),
    ),
    group(
      command("Source", "O", "o", { "aria-pressed": String(selection.layer !== "target") }),
      command("Copy arc", "P"),
      command("Copy subtree", "⇧P", "Shift+p"),
    ),
    group(
      command("Word", "W"),
      command("Split", "/"),
      command("Merge", "M"),
      command("Insert", "I"),
      command("Remove", "X"),
      command(actions?.words.token ? "Dissolve token" : "Make token", "U"),
      editor.data.rulebook.empty_nodes && command("Empty node", "E"),
    ),
    group(command("Metadata", "#"), command("Rows", "Q")),
    group(
      command("Comment", "C"),
      command("On arc", "⇧C", "Shift+c", needsArc),
      command(editor.flagged ? "Unflag" : "Flag", "F"),
      command("Keys", "?"),
    ),
  ];
}

/** Says so whenever the keys act on more than one word, or on the source.
 * @param {import("./editor.js").Editor} editor @param {import("./sheet.js").Sheet} sheet */
export function selectionBar({ view }, { selection, picked, picking, group, word }) {
  const inSource = selection.layer !== "target";
  const bold = (/** @type {string} */ text) => html("b", {}, html("bdi", {}, text));
  const done = view.command(picked.length || picking ? "Deselect" : "Back to the target", "Esc", "Escape");
  if (!picked.length && !picking)
    return inSource ? [html("span", {}, "You are mending the source arc of ", bold(word.form), "."), done] : [];
  const forms = picked.length ? group.map((one) => one.form).join(" ") : "";
  return [
    html("span", {}, `${counted(picked.length, "word")} selected${inSource ? " in the source" : ""}: `, bold(forms)),
    picking && html("span", { class: "muted" }, "Click others, or move on and press V."),
    picked.length > 0 && view.command("One head and label", "H"),
    done,
  ];
}
