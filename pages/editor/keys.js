// Every command, with its keys and the words that the menus and the palette show for it.
import { openPalette } from "./menus.js";
import { editMetadata } from "./metadata.js";
import { chooseRows, SOURCE_ARCS, toggleRow } from "./rows.js";
import { pickSense } from "./senses.js";

/** @typedef {(actions: import("./actions.js").Actions, key: string) => void} Command */
/** @typedef {[keys: string[], shown: string, text: string, command: Command]} Entry */

/** @type {Record<string, string>} */
const PUNCTUATION_KEYS = { Period: ".", Comma: ",", Slash: "/", BracketLeft: "[", BracketRight: "]" };

/** @param {string} key */
function stepOf(key) {
  return key.endsWith("Left") ? -1 : 1;
}

/** @param {Panel} name @param {string} text @returns {Entry} */
function panelEntry(name, text) {
  return [[name], "", text, (a) => a.editor.showPanel(name)];
}

/** By the menu that lists them. A command with no key goes by a name. @type {Record<string, Entry[]>} */
export const MENUS = {
  Arcs: [
    [[..."123456789"], "1–9", "Take a listed analysis", (a, key) => a.takeRival(Number(key) - 1)],
    [["l"], "L", "Relabel the arc", (a) => a.arcs.chooseLabel()],
    [["h"], "H", "Change the head (a space after it: also the label)", (a) => a.arcs.chooseHead(true)],
    [["a"], "A", "Add a head: type it, a space, and the label", (a) => a.arcs.chooseHead(false)],
    [["d", "Delete", "Backspace"], "D", "Delete the arc", (a) => a.arcs.remove()],
    [[","], ",", "Open or close the word's card: the arcs from it", (a) => a.editor.toggleCard()],
    [["r"], "R", "Reverse the arc", (a) => a.arcs.reverse()],
    [["t"], "T", "Make the word the root, or a top", (a) => a.arcs.makeTop(a.sheet.word.key)],
    [["v"], "V", "Select several words, to give them one head", (a) => a.pickThisWord()],
    [["k"], "K", "Move the word's dependents to another word", (a) => a.arcs.moveDependents()],
    [["p"], "P", "Copy the word's source arc", (a) => a.copySource(false)],
    [["Shift+p"], "⇧P", "Copy the word's source subtree", (a) => a.copySource(true)],
    [["o"], "O", "Correct the source arc, with the same keys", (a) => a.switchLayer()],
    [["."], ".", "Repeat the last edit", (a) => a.repeat()],
    [["z", "Ctrl+z"], "Z", "Undo", (a) => a.editor.travel("undo")],
    [["y", "Shift+z", "Ctrl+y", "Ctrl+Shift+z"], "Y", "Redo", (a) => a.editor.travel("redo")],
  ],
  Words: [
    [["w"], "W", "Correct the form, lemma or tags", (a) => a.words.fix()],
    [["0"], "0", "Choose the sense", (a) => pickSense(a.editor, a.sheet)],
    [["/"], "/", "Split the word", (a) => a.words.split()],
    [["m"], "M", "Merge with the next word", (a) => a.words.merge()],
    [["i"], "I", "Insert a word after", (a) => a.words.insert(false)],
    [["Shift+i"], "⇧I", "Insert a word before", (a) => a.words.insert(true)],
    [["x"], "X", "Remove the word, or the empty node", (a) => a.words.remove()],
    [["u"], "U", "Make a multiword token, or dissolve it", (a) => a.words.toggleToken()],
    [["e"], "E", "Add an empty node after", (a) => a.words.addEmpty(false)],
    [["Shift+e"], "⇧E", "Add an empty node before", (a) => a.words.addEmpty(true)],
  ],
  Sentence: [
    [["c"], "C", "Comment on the sentence", (a) => a.comment(null)],
    [["Shift+c"], "⇧C", "Comment on the arc", (a) => a.comment(a.sheet.selection.arc)],
    [["f"], "F", "Flag for discussion, or unflag", (a) => a.flag()],
    [["#"], "#", "Edit the metadata: a translation, a gloss", (a) => editMetadata(a.editor, a.sheet)],
    panelEntry("history", "History"),
    panelEntry("segmentation", "Split, join or take out this sentence"),
    panelEntry("picture", "Download as a picture"),
  ],
  View: [
    [["j"], "J", "Open or fold the source", (a) => toggleRow(a.editor, SOURCE_ARCS)],
    [["q"], "Q", "Choose the rows under the words", (a) => chooseRows(a.editor, a.sheet)],
    [["+", "="], "+", "Zoom in", (a) => a.editor.view.zoomBy(1)],
    [["-"], "−", "Zoom out", (a) => a.editor.view.zoomBy(-1)],
    panelEntry("parsers", "All parsers on one drawing"),
    panelEntry("why", "Ask the language model why"),
    [["tour"], "", "Show the first steps again", (a) => a.editor.view.tour.start()],
  ],
  Go: [
    [["n", " "], "N", "Next doubtful word", (a) => a.nextDoubtful(1)],
    [["Shift+n"], "⇧N", "The doubtful word before", (a) => a.nextDoubtful(-1)],
    [["g"], "G", "Go to a word", (a) => a.goToWord()],
    [["Shift+g"], "⇧G", "Go to a sentence", (a) => a.goToSentence()],
    [["["], "[", "The sentence before", (a) => a.editor.visit(a.sheet.card.neighbours[0]?.id)],
    [["]"], "]", "The sentence after", (a) => a.editor.visit(a.sheet.card.neighbours[1]?.id)],
    [["b"], "B", "Back to the sentence you had before", (a) => a.editor.back()],
  ],
};

/** Those that only the palette lists. @type {Entry[]} */
const UNLISTED = [
  [
    ["Enter"],
    "Enter",
    "Accept, and go on (in spot review: only the marked words)",
    (a) => a.editor.decide(a.sheet.card.mode === "spot" ? "spot" : "accepted"),
  ],
  [["Shift+Enter"], "⇧Enter", "Accept the whole sentence in spot review", (a) => a.editor.decide("accepted")],
  [["s"], "S", "Skip, and go on", (a) => a.editor.decide("skipped")],
  [["ArrowRight", "ArrowLeft"], "← →", "Move between words", (a, key) => a.move(stepOf(key), false)],
  [["ArrowDown", "ArrowUp"], "↑ ↓", "Move between a word's arcs", (a, key) => a.cycleArcs(key === "ArrowUp" ? -1 : 1)],
  [
    ["Shift+ArrowRight", "Shift+ArrowLeft"],
    "⇧← ⇧→",
    "Select a stretch of words",
    (a, key) => a.move(stepOf(key), true),
  ],
  [["Escape"], "Esc", "Back to one word in the target; close the panel", (a) => a.escape()],
  [["?", "Ctrl+k"], "?", "Search these commands", (a) => openPalette(a.editor, COMMANDS)],
];

const COMMANDS = [...Object.values(MENUS).flat(), ...UNLISTED];

/** The keys after which people go on typing, because a dialog opens. */
export const ASKING = ["l", "h", "a", "k", "/", "u", "0"];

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
