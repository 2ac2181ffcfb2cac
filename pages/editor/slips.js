// Keeps a slip of the hand, or Streamlit, from doing what nobody meant.

const DOUBLE_CLICK_MS = 500;
const SAME_PLACE_PIXELS = 5;
const PRESSES = ["pointerdown", "mousedown", "click"];

/** @param {Event} event */
function swallow(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

/** @param {Event} event */
export function targetOf(event) {
  return /** @type {HTMLElement} */ (event.composedPath()[0]);
}

/** The second half of a double click would meet whatever the first half put in its place, so it does nothing.
 * While a dialog holds typed text, a click outside it does nothing either; any other dialog it closes.
 * @param {import("./editor.js").Editor} editor @param {AbortSignal} signal */
export function guardClicks(editor, signal) {
  /** @type {MouseEvent | null} */
  let first = null;
  let ignored = false;
  const judge = (/** @type {MouseEvent} */ event) => {
    const [path, dialog] = [event.composedPath(), editor.dialogs.current];
    const near = !!first && Math.hypot(event.x - first.x, event.y - first.y) <= SAME_PLACE_PIXELS;
    const doubled = !!first && near && event.timeStamp - first.timeStamp < DOUBLE_CLICK_MS;
    const repeatable = !doubled && targetOf(event).closest("input, [data-key], [data-repeats]");
    first = doubled || (path.includes(editor.view.root) && !repeatable) ? event : null;
    if (doubled) return true;
    if (!dialog || path.includes(dialog)) return false;
    if (editor.dialogs.typing) dialog.classList.add("insists");
    else editor.dialogs.close();
    return editor.dialogs.typing;
  };
  const guard = (/** @type {Event} */ event) => {
    if (!(event instanceof MouseEvent) || (event.type === "click" && !event.detail)) return; // by key
    if (event.type === "pointerdown") ignored = judge(event);
    else if (first && event.detail > 1) ignored = true; // by the system's own, perhaps slower, measure
    if (ignored) swallow(event);
  };
  for (const type of PRESSES) addEventListener(type, guard, { capture: true, signal });
}

/** The editor works on without the server, and says so itself. Streamlit's dialog about it would take the keys.
 * @param {import("./editor.js").Editor} editor @param {AbortSignal} signal */
export function dismissConnectionErrors(editor, signal) {
  let dismissed = false;
  const observer = new MutationObserver(() => {
    const dialog = document.querySelector("[role=dialog]");
    if (dialog?.querySelector("h2")?.textContent === "Connection error") {
      dismissed = true;
      dialog.querySelector("button")?.click();
    } else if (dismissed) {
      dismissed = false;
      editor.dialogs.focus();
    }
  });
  observer.observe(document.body, { childList: true });
  signal.addEventListener("abort", () => observer.disconnect());
}
