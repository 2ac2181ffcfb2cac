// Every key, with the words that `?` shows for it.
import { keyList } from "./dialogs.js";
import { editMetadata } from "./metadata.js";
import { chooseRows } from "./rows.js";

/** @typedef {(actions: import("./actions.js").Actions, key: string) => void} Command */

/** @type {Record<string, string>} */
const PUNCTUATION_KEYS = { Period: ".", Slash: "/", BracketLeft: "[", BracketRight: "]" };

/** @param {string} key */
function stepOf(key) {
  return key.endsWith("Left") ? -1 : 1;
}

/** @type {[keys: string[], shown: string, text: string, command: Command][]} */
const COMMANDS = [
  [["ArrowLeft", "ArrowRight"], "← →", "Move between words", (a, key) => a.move(stepOf(key), false)],
  [["ArrowUp", "ArrowDown"], "↑ ↓", "Move between a word's arcs", (a, key) => a.cycleArcs(key === "ArrowUp" ? -1 : 1)],
  [
    ["n", " ", "Shift+n"],
    "N",
    "Next doubtful word (Shift: the one before)",
    (a, key) => a.nextDoubtful(key === "Shift+n" ? -1 : 1),
  ],
  [["g"], "G", "Go to a word", (a) => a.goToWord()],
  [[..."123456789"], "1–9", "Take a rival analysis", (a, key) => a.takeRival(Number(key) - 1)],
  [["l"], "L", "Relabel the arc", (a) => a.arcs.chooseLabel()],
  [["h"], "H", "Another head (a space after it: also a label)", (a) => a.arcs.chooseHead(true)],
  [["a"], "A", "Add a head: type it, a space, and the label", (a) => a.arcs.chooseHead(false)],
  [["d", "Delete", "Backspace"], "D", "Delete the arc", (a) => a.arcs.remove()],
  [["r"], "R", "Reverse the arc", (a) => a.arcs.reverse()],
  [["t"], "T", "Make the word the root, or a top", (a) => a.arcs.makeTop(a.sheet.word.key)],
  [
    ["Shift+ArrowLeft", "Shift+ArrowRight"],
    "⇧← ⇧→",
    "Select a stretch of words",
    (a, key) => a.move(stepOf(key), true),
  ],
  [["v"], "V", "Select several words, one by one; H gives them one head and label", (a) => a.pickThisWord()],
  [["k"], "K", "Move all the word's dependents to another word", (a) => a.arcs.moveDependents()],
  [["."], ".", "Repeat the last edit on the selected word", (a) => a.repeat()],
  [["o"], "O", "Mend the word's source arc, with the same keys", (a) => a.switchLayer()],
  [["p"], "P", "Copy the word's source arc into the target", (a) => a.copySource(false)],
  [["Shift+p"], "⇧P", "Copy it with all that hangs below it in the source", (a) => a.copySource(true)],
  [["Escape"], "Esc", "Back to one word, in the target", (a) => a.escape()],
  [["z", "Ctrl+z"], "Z", "Undo", (a) => a.editor.travel("undo")],
  [["y", "Shift+z", "Ctrl+y", "Ctrl+Shift+z"], "Y", "Redo", (a) => a.editor.travel("redo")],
  [
    ["Enter"],
    "Enter",
    "Accept, and go on (in spot review: only the marked words)",
    (a) => a.editor.decide(a.sheet.card.mode === "spot" ? "spot" : "accepted"),
  ],
  [["Shift+Enter"], "⇧Enter", "Accept the whole sentence in spot review", (a) => a.editor.decide("accepted")],
  [["s"], "S", "Skip, and go on", (a) => a.editor.decide("skipped")],
  [["b"], "B", "Back to the sentence you had before", (a) => a.editor.back()],
  [
    ["[", "]"],
    "[ ]",
    "The neighbouring sentences",
    (a, key) => a.editor.visit(a.sheet.card.neighbours[key === "[" ? 0 : 1]?.id),
  ],
  [
    ["c", "Shift+c"],
    "C",
    "Comment on the sentence (Shift: on the arc)",
    (a, key) => a.comment(key === "c" ? null : a.sheet.selection.arc),
  ],
  [["f"], "F", "Flag for discussion", (a) => a.flag()],
  [["w"], "W", "Fix the word: form, lemma, POS, XPOS, FEATS, MISC", (a) => a.words.fix()],
  [["/"], "/", "Split the word", (a) => a.words.split()],
  [["m"], "M", "Merge with the next word", (a) => a.words.merge()],
  [["i", "Shift+i"], "I", "Insert a word after (Shift: before)", (a, key) => a.words.insert(key !== "i")],
  [["x"], "X", "Remove the word, or the empty node", (a) => a.words.remove()],
  [["u"], "U", "Make a multiword token, or dissolve it", (a) => a.words.toggleToken()],
  [["e", "Shift+e"], "E", "Add an empty node after (Shift: before)", (a, key) => a.words.addEmpty(key !== "e")],
  [["#"], "#", "The sentence's metadata: a translation, a gloss", (a) => editMetadata(a.editor, a.sheet)],
  [["q"], "Q", "Choose the rows under the words", (a) => chooseRows(a.editor, a.sheet)],
  [["-", "+", "="], "− +", "Zoom out and in", (a, key) => a.editor.view.zoomBy(key === "-" ? -1 : 1)],
  [["?"], "?", "This list", (a) => a.editor.openDialog(keyList(COMMANDS.map(([, shown, text]) => [shown, text])))],
];

/** The keys that go on to another sentence. */
export const DECIDING = ["Enter", "Shift+Enter", "s"];
/** The only keys that act again while they are held, or when their button is clicked twice. */
export const REPEATING = [
  "ArrowLeft",
  "ArrowRight",
  "Shift+ArrowLeft",
  "Shift+ArrowRight",
  "ArrowUp",
  "ArrowDown",
  "n",
  "z",
  "y",
  "Ctrl+z",
  "Ctrl+y",
  "-",
  "+",
  "=",
];

/** @param {string} key */
export function commandFor(key) {
  return COMMANDS.find(([keys]) => keys.includes(key))?.[3];
}

/** @param {string} key */
export function describeKey(key) {
  return COMMANDS.find(([keys]) => keys.includes(key))?.[2];
}

/** A letter is taken from its place on the keyboard if the layout is not Latin, so the keys work in any script.
 * @param {KeyboardEvent} event */
export function keyName(event) {
  const foreign = /^\p{L}$/u.test(event.key) && !/^[a-z]$/i.test(event.key);
  const atPlace = event.code.startsWith("Key") ? event.code.slice(3) : PUNCTUATION_KEYS[event.code];
  const key = (foreign && atPlace) || event.key;
  const letter = /^[a-z]$/i.test(key);
  const shifted = event.shiftKey || (event.key !== event.key.toLowerCase() && !event.getModifierState("CapsLock"));
  const altGraph = event.altKey && !letter && key.length === 1; // how many layouts type [ and ]
  const held = [
    !altGraph && (event.ctrlKey || event.metaKey) && "Ctrl",
    !altGraph && event.altKey && "Alt",
    (letter ? shifted : ["Enter", "ArrowLeft", "ArrowRight"].includes(key) && event.shiftKey) && "Shift",
  ];
  return [...held.filter(Boolean), letter ? key.toLowerCase() : key].join("+");
}
