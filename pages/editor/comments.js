// The comments on a sentence. People can change or delete their own.
import { cancelButton } from "./dialogs.js";
import { button, html } from "./dom.js";
import { changeId } from "./outbox.js";

/** The server's, with what still waits in the outbox.
 * @param {import("./editor.js").Editor} editor @param {import("./sheet.js").Sheet} sheet @returns {Remark[]} */
export function remarksOn({ outbox, data }, sheet) {
  const remarks = new Map(sheet.latest.comments.map((remark) => [remark.key, remark]));
  for (const change of outbox.waitingFor(sheet.card.id)) {
    const key = change.kind === "comment change" ? change.key : changeId(change);
    const known = remarks.get(key);
    if (change.kind === "comment" && !known)
      remarks.set(key, { key, author: data.author, created: 0, about: change.about ?? "", text: change.text });
    if (change.kind === "comment change" && known) remarks.set(key, { ...known, text: change.text });
  }
  return [...remarks.values()].filter(({ text }) => text).reverse();
}

/** @param {import("./editor.js").Editor} editor @param {Remark} remark */
export function commentLine(editor, remark) {
  const { author, created, about, text } = remark;
  const when = created
    ? new Date(created * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "short" })
    : "sending";
  const change = (/** @type {string} */ changed) => editor.actions?.changeComment(remark, changed);
  const edit = () => editor.actions?.ask("Change your comment", "Comment", change, text);
  const confirm = () => {
    const yes = button(
      "Delete it",
      "",
      editor.dialogs.closing(() => change("")),
    );
    const buttons = html("div", { class: "row" }, cancelButton(), yes);
    editor.dialogs.open(
      html("div", { class: "dialog", role: "dialog" }, html("b", {}, "Delete your comment?"), buttons),
    );
  };
  const own = author === editor.data.author ? [button("Edit", "", edit), button("Remove", "", confirm)] : [];
  return html(
    "p",
    { class: "comment" },
    html("small", {}, `${author}, ${when}${about && `, on ${about}`} `, ...own),
    html("span", { dir: "auto" }, text),
  );
}
