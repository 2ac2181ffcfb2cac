// The small windows that open over the drawing. Each takes the keyboard at once, so fast typing is never misread.
import { button, html, refill } from "./dom.js";
import { targetOf } from "./slips.js";

let boxesMade = 0;

/** @typedef {{ text: string, note?: string, byShift?: boolean, detail?: () => import("./dom.js").Child[], choose: (goOn: boolean) => void }} Choice */

/** The one dialog that is open, if any, and the focus. */
export class Dialogs {
  /** @param {import("./editor.js").Editor} editor */
  constructor(editor) {
    this.editor = editor;
    /** @type {HTMLElement | null} */
    this.current = null;
    /** @type {HTMLElement | null} what last had the focus in it */
    this.field = null;
  }

  /** Whether closing the dialog would lose something that was typed. */
  get typing() {
    const inputs = this.current?.matches("form") ? [...this.current.querySelectorAll("input")] : [];
    return inputs.some((input) => input.value !== input.defaultValue);
  }

  /** @param {HTMLElement} dialog @param {HTMLElement} [field] to begin in, if not its first
   * @param {Element} [under] which it opens, if not the selected word */
  open(dialog, field, under) {
    this.remove();
    this.current = dialog;
    this.editor.view.place(dialog, under);
    const first = /** @type {HTMLElement} */ (field ?? dialog.querySelector("input") ?? dialog.querySelector("button"));
    this.field = first;
    this.focus();
    if (first instanceof HTMLInputElement) first.select();
    dialog.addEventListener("focusin", (event) => (this.field = targetOf(event)));
    dialog.addEventListener("mousedown", (event) => targetOf(event).matches("input") || event.preventDefault());
    dialog.querySelector(".cancel")?.addEventListener("click", () => this.close());
  }

  focus() {
    (this.current && this.field ? this.field : this.editor.view.root).focus({ preventScroll: true });
  }

  remove() {
    this.current?.remove();
    this.current = null;
  }

  /** Also gives the editor the keys again, and drops an arc that waited for its label. */
  close() {
    const { sheet } = this.editor;
    this.remove();
    this.focus();
    if (!sheet?.pending) return;
    sheet.pending = null;
    this.editor.render();
  }

  /** @param {() => void} action */
  closing(action) {
    return () => {
      this.close();
      action();
    };
  }
}

/** It closes the dialog that it is in. */
export function cancelButton(text = "Cancel") {
  return button(text, "Esc", () => {}, { class: "cancel" });
}

/**
 * A text box over a list that narrows as one types. Enter takes the highlighted row, and Shift+Enter one `byShift`.
 * With `spaceGoesOn` so does Space, and the row must then open another dialog, or what follows would be read as keys.
 * If it is `numbered`, a digit takes that row, as long as nothing is typed.
 * @param {string} title @param {(typed: string) => Choice[]} choices
 */
export function chooser(
  title,
  choices,
  { buttons = /** @type {Node[]} */ ([]), spaceGoesOn = false, numbered = false, nothing = "" } = {},
) {
  const list = html("ul", { role: "listbox", "aria-label": title });
  const detail = html("div", { class: "detail" });
  /** @type {Choice[]} */
  let shown = [];
  let at = 0;
  const highlight = (/** @type {number} */ index) => {
    at = Math.max(0, Math.min(index, shown.length - 1));
    [...list.children].forEach((row, place) => row.setAttribute("aria-selected", String(place === at)));
    refill(detail, ...(shown[at]?.detail?.() ?? []));
  };
  const narrow = () => {
    shown = choices(input.value.trim());
    const rows = shown.map((choice, index) =>
      html(
        "li",
        { role: "option", onclick: () => choice.choose(false), onmousemove: () => highlight(index) },
        numbered && !input.value && index < 9 && html("kbd", {}, String(index + 1)),
        html("bdi", { class: "grow" }, choice.text),
        html("small", {}, choice.note),
      ),
    );
    refill(list, ...rows);
    highlight(0);
    if (!rows.length) list.append(html("li", { class: "muted" }, nothing || "Nothing matches."));
  };
  const input = html("input", {
    "aria-label": title,
    placeholder: "Type to narrow down",
    autocomplete: "off",
    spellcheck: "false",
    oninput: narrow,
    onkeydown: (/** @type {KeyboardEvent} */ event) => {
      if (event.isComposing) return;
      if (event.key === "ArrowDown" || event.key === "ArrowUp") {
        highlight(at + (event.key === "ArrowDown" ? 1 : -1));
        list.children[at]?.scrollIntoView({ block: "nearest" });
      } else if (numbered && !input.value && /^[1-9]$/.test(event.key)) shown[Number(event.key) - 1]?.choose(false);
      else if (event.key === "Enter" && event.shiftKey) (shown.find((one) => one.byShift) ?? shown[at])?.choose(false);
      else if (event.key === "Enter" || (event.key === " " && spaceGoesOn)) shown[at]?.choose(event.key === " ");
      else return;
      event.preventDefault();
    },
  });
  narrow();
  const actions = html("div", { class: "row" }, ...buttons, cancelButton());
  return html(
    "div",
    { class: numbered ? "dialog chooser numbered" : "dialog chooser", role: "dialog" },
    html("header", {}, html("b", {}, title), actions),
    html("div", {}, input, list),
    detail,
  );
}

/** @typedef {{ errors?: string[], warnings?: string[] }} Verdict */

/** With a list of what might be typed, which follows the typing.
 * @param {string} name @param {string} value @param {(typed: string) => string[]} [suggest] */
export function textBox(name, value, suggest) {
  const list = html("datalist", { id: `suggestions-${++boxesMade}` });
  const offer = () => refill(list, ...(suggest?.(input.value) ?? []).map((value) => html("option", { value })));
  const about = { name, "aria-label": name, list: suggest && list.id };
  const input = html("input", { ...about, value, dir: "auto", autocomplete: "off", oninput: offer, onfocus: offer });
  return { input, parts: [input, list] };
}

/** What was not touched stays exactly as it was. @param {HTMLInputElement} input */
export function typedIn(input) {
  return input.value === input.defaultValue ? input.value : input.value.trim();
}

/** Warnings show while one types. An error shows on saving, and keeps the form open with all that was typed.
 * @param {string} title @param {import("./dom.js").Child[]} rows @param {() => Verdict} check @param {() => void} done */
export function checkedForm(title, rows, check, done) {
  const verdict = html("div", { class: "verdict", role: "alert" });
  let tried = false;
  const judge = () => {
    const { errors = [], warnings = [] } = check();
    refill(
      verdict,
      ...(tried ? errors : []).map((text) => html("p", { class: "fault" }, `⚠ ${text}`)),
      ...warnings.map((text) => html("p", { class: "unusual" }, `! ${text}`)),
    );
    return !errors.length;
  };
  const submit = (/** @type {Event} */ event) => {
    event.preventDefault();
    tried = true;
    if (judge()) done();
  };
  judge();
  const save = button("Save", "Enter", () => {}, { type: "submit", class: "primary" });
  return html(
    "form",
    { class: "dialog", role: "dialog", onsubmit: submit, oninput: judge },
    html("b", {}, title),
    ...rows,
    html("div", { class: "row" }, save, cancelButton(), html("small", { class: "reminder" }, "Save or cancel first.")),
    verdict,
  );
}

/** @typedef {Record<string, string>} Values */
/** @typedef {{ check?: (values: Values) => Verdict, suggest?: Record<string, (typed: string) => string[]> }} FormOptions */

/** @param {string} title @param {Values} fields @param {(values: Values) => void} done @param {FormOptions} options */
export function form(title, fields, done, { check = () => ({}), suggest = {} } = {}) {
  const boxes = Object.entries(fields).map(([name, value]) => textBox(name, value, suggest[name]));
  const values = () => Object.fromEntries(boxes.map(({ input }) => [input.name, typedIn(input)]));
  const rows = boxes.map(({ input, parts }) => html("label", {}, input.name, ...parts));
  const dialog = checkedForm(
    title,
    rows,
    () => check(values()),
    () => done(values()),
  );
  dialog.classList.toggle("table", rows.length > 2);
  return dialog;
}
