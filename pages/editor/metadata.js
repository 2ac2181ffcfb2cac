// The sentence's comment lines in its file, such as a translation or a gloss.
import { checkedForm, textBox, typedIn } from "./dialogs.js";
import { html } from "./dom.js";

const BLANK_LINES = 2;
const USUAL_NAMES = ["text_en", "translation", "gloss", "translit", "note"];

/** A line with no “=” has no name. @param {string} line */
function nameAndText(line) {
  const at = line.indexOf("=");
  return at < 0 ? ["", line.slice(1).trim()] : [line.slice(1, at).trim(), line.slice(at + 1).trim()];
}

/** @param {import("./editor.js").Editor} editor @param {Doc} doc */
export function metadataLines(editor, doc) {
  return (doc.comments ?? []).map((line, at) => {
    const [name, text] = nameAndText(line);
    const about = { title: "Edit the metadata", onclick: () => editor.sheet && editMetadata(editor, editor.sheet, at) };
    return html("p", about, html("small", {}, name), html("span", { dir: "auto" }, text));
  });
}

/** @param {string} name @param {string} text @param {string} line @param {string[]} names @param {Spelling} spelling */
function lineFault(name, text, line, names, spelling) {
  if (new RegExp(spelling.breaks).test(line)) return `${name || "A line"} cannot hold a tab or a line break.`;
  if (name.includes("=")) return `The name “${name}” cannot hold “=”.`;
  if (text && /^#\s*text\s*=/.test(line)) return "The text follows the words. To change it, change them.";
  if (text && new RegExp(spelling.fixed_comment).test(line))
    return `${name || text} cannot be added or changed: the project keeps that line itself.`;
  return text && name && names.filter((other) => other === name).length > 1 ? `There are two lines named ${name}.` : "";
}

/** A line whose text is emptied is removed.
 * @param {import("./editor.js").Editor} editor @param {import("./sheet.js").Sheet} sheet
 * @param {number} [at] the line to begin in, if not a new one */
export function editMetadata(editor, { doc, card }, at) {
  const { spelling, tagset } = editor.data;
  const known = [...new Set([...tagset.comment_names, ...USUAL_NAMES])];
  const boxes = [...(doc.comments ?? []), ...Array(BLANK_LINES).fill("")].map((/** @type {string} */ old) => {
    const [name, text] = nameAndText(old);
    return { old, name: textBox("Name", name, () => known), text: textBox("Text", text) };
  });
  for (const { input } of boxes.flatMap(({ name, text }) => [name, text])) input.placeholder = input.name;
  const typed = () =>
    boxes.map((box) => {
      const [name, text] = [typedIn(box.name.input), typedIn(box.text.input)];
      const isChanged = String([name, text]) !== String(nameAndText(box.old));
      const line = isChanged ? `# ${name && `${name} = `}${text}` : box.old;
      return { name, text, line, isChanged, isNew: !box.old, isKept: isChanged ? !!text : !!box.old };
    });
  const check = () => {
    const rows = typed();
    const names = rows.filter((row) => row.isKept).map((row) => row.name);
    const errors = rows
      .filter((row) => row.isChanged)
      .map(({ name, text, line, isNew }) =>
        isNew && !text ? `${name} has no text.` : lineFault(name, text, line, names, spelling),
      );
    return { errors: [...new Set(errors.filter(Boolean))] };
  };
  const save = editor.dialogs.closing(() =>
    editor.edit({ ...doc, comments: typed().flatMap(({ line, isKept }) => (isKept ? [line] : [])) }),
  );
  const fixed = card.fixed_comments.filter((line) => nameAndText(line)[0] !== "text");
  const rows = [
    ...fixed.map((line) => html("small", { class: "fixed" }, line)),
    ...boxes.map(({ name, text }) => html("div", { class: "line" }, ...name.parts, ...text.parts)),
    html("small", {}, "A name, such as text_en or gloss, and its text. To remove a line, empty its text."),
  ];
  const dialog = checkedForm("Metadata: the sentence's comment lines in its file", rows, check, save);
  dialog.classList.add("wide");
  editor.dialogs.open(dialog, at === undefined ? boxes[boxes.length - BLANK_LINES].name.input : boxes[at].text.input);
}
