// Takes key presses, and runs their commands. keys.js lists the commands.
import { CardActions } from "./card_actions.js";
import { commandFor, keyName, ASKING, DECIDING, REPEATING } from "./keys.js";
import { targetOf } from "./slips.js";

const DOUBLED_KEY_MS = 400;
const TYPING_PAUSE_MS = 500;
const TAKES_KEYS = "input:not([type=radio], [type=checkbox]), textarea, [role=dialog], [role=listbox]";

export class Keyboard {
  /** @param {import("./editor.js").Editor} editor */
  constructor(editor) {
    this.editor = editor;
    this.lastRun = { key: "", time: 0 };
    this.deafUntil = 0;
  }

  /** @param {string} key @param {boolean} chosen by an Enter in the palette or by a click, which has its own guard */
  run(key, chosen = false) {
    const { editor, lastRun } = this;
    const { actions, dialogs } = editor;
    dialogs.close();
    // A doubled key would decide on the next sentence before anyone has seen it.
    const isDoubled = key === lastRun.key && performance.now() - lastRun.time < DOUBLED_KEY_MS;
    if (DECIDING.includes(key) && isDoubled && !chosen) return;
    const isTaken = actions && editor.isCardOpen && new CardActions(actions).run(key);
    if (actions && !isTaken) commandFor(key)?.(actions, key);
    else if (key === "b") editor.back();
    // Timed from here, since a slow machine may have taken a while to draw.
    this.lastRun = { key: chosen ? "Enter" : key, time: performance.now() };
    // If the command was refused, what is typed next was meant for its dialog, and must not run as commands.
    if (ASKING.includes(key) && !dialogs.current && editor.message)
      this.deafUntil = performance.now() + TYPING_PAUSE_MS;
  }

  /** Keys count wherever the focus is, unless something else on the page is being typed into. @param {KeyboardEvent} event */
  onKey(event) {
    const { view, dialogs } = this.editor;
    if (!view.root.isConnected) return;
    const path = event.composedPath();
    const target = targetOf(event);
    const inside = path.includes(view.root);
    const key = keyName(event);
    if (!inside && (target.closest(TAKES_KEYS) || (target.matches("input") && !/^(\w|Escape)$/.test(key)))) return;
    if (performance.now() < this.deafUntil && key !== "Escape") {
      this.deafUntil = performance.now() + TYPING_PAUSE_MS;
      event.stopPropagation();
      return event.preventDefault();
    }
    // The Enter that closes a dialog is the first half of a doubled one.
    if (dialogs.current && key.endsWith("Enter")) this.lastRun = { key, time: performance.now() };
    if (dialogs.current?.matches(".menu") && !/Enter|Arrow|Tab|Escape| /.test(key) && commandFor(key)) dialogs.close();
    const dialog = dialogs.current;
    if (dialog && !path.includes(dialog)) dialogs.focus();
    if (dialog && key !== "Escape" && !(key === "?" && dialog.matches(".palette"))) return;
    const pressesButton = target.matches("button, a, summary") && (key === "Enter" || key === " ");
    if (!dialog && (pressesButton || !commandFor(key))) return;
    event.preventDefault();
    event.stopPropagation();
    if (dialog) dialogs.close();
    else if (!event.repeat || REPEATING.includes(key)) this.run(key);
  }
}
