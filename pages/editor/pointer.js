// Clicks and drags on the drawing, and on the words of the running text above it.
import { svg } from "./dom.js";

const DRAG_PIXELS = 5;
const EDGE_PIXELS = 40;

/** @param {import("./editor.js").Editor} editor @param {PointerEvent} down */
export function followPointer(editor, down) {
  const proposal = /** @type {Element} */ (down.target).closest("[data-proposal]")?.getAttribute("data-proposal");
  if (proposal && !down.button)
    return editor.dialogs.closing(() => editor.actions?.takeProposal(JSON.parse(proposal)))();
  const grabbed = /** @type {Element} */ (down.target).closest("[data-key], [data-arc], [data-source-arc]");
  if (down.button || !grabbed || grabbed.closest(".theirs") || !editor.sheet) return;
  down.preventDefault();
  editor.dialogs.close();
  const { root, stage } = editor.view;
  const sheet = editor.sheet;
  const key = Number(grabbed.getAttribute("data-key"));
  const inSource = grabbed.getAttribute("data-source-arc");
  const arc = /** @type {Arc | null} */ (JSON.parse(inSource ?? grabbed.getAttribute("data-arc") ?? "null"));
  const line = svg("line");
  const overlay = svg("svg", { class: "rubber-band" }, line);
  const scrolledAtStart = stage.contains(grabbed) ? stage.scrollLeft : null;
  let pointer = down;
  /** @type {Element | null} */
  let over = null;

  const wordUnderPointer = () => {
    const under = /** @type {ShadowRoot} */ (root.getRootNode()).elementFromPoint(pointer.clientX, pointer.clientY);
    return under?.closest(".theirs") ? null : (under?.closest("[data-key]") ?? null);
  };
  const track = () => {
    const box = stage.getBoundingClientRect();
    if (pointer.clientY > box.top)
      stage.scrollLeft +=
        14 * (Number(pointer.clientX > box.right - EDGE_PIXELS) - Number(pointer.clientX < box.left + EDGE_PIXELS));
    const ends = {
      x1: down.clientX - stage.scrollLeft + (scrolledAtStart ?? stage.scrollLeft),
      y1: down.clientY,
      x2: pointer.clientX,
      y2: pointer.clientY,
    };
    for (const [name, value] of Object.entries(ends)) line.setAttribute(name, String(value));
    over?.classList.remove("drop");
    (over = wordUnderPointer())?.classList.add("drop");
  };
  const timer = setInterval(() => overlay.isConnected && track(), 16);
  const listeners = new AbortController();
  const stop = () => {
    listeners.abort();
    clearInterval(timer);
    overlay.remove();
    over?.classList.remove("drop");
  };
  const move = (/** @type {PointerEvent} */ event) => {
    pointer = event;
    if (!overlay.isConnected && Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) > DRAG_PIXELS)
      root.append(overlay);
  };
  const release = (/** @type {PointerEvent} */ event) => {
    pointer = event;
    const dragged = overlay.isConnected;
    stop();
    const dropped = Number(wordUnderPointer()?.getAttribute("data-key"));
    const actions = editor.sheet === sheet ? editor.actions : null;
    if (!actions) return;
    const arcs = actions.arcsIn(inSource ? editor.data.source_layer : "target");
    if (arc && !dragged) arcs.relabel(arc);
    else if (!arc && (!dragged || dropped === key)) actions.click(key, event);
    else if (!arc && sheet.picked.includes(dropped)) actions.arcs.giveHead(key, true);
    else if (dropped && !arc) arcs.addArc(key, dropped);
    else if (dropped && arc) arcs.reattach(arc, event.shiftKey ? arc[0] : dropped, event.shiftKey ? dropped : arc[1]);
  };
  addEventListener("pointermove", move, { signal: listeners.signal });
  addEventListener("pointerup", release, { signal: listeners.signal });
  addEventListener("pointercancel", stop, { signal: listeners.signal });
}
