// Which sentence is open, and the exchange with the server. Edits happen here at once and are saved afterwards.
import { Actions } from "./actions.js";
import { Dialogs } from "./dialogs.js";
import { Keyboard } from "./keyboard.js";
import { withNewLabels } from "./labels.js";
import { Outbox } from "./outbox.js";
import { followPointer } from "./pointer.js";
import { violations, warnings } from "./rules.js";
import { Sheet } from "./sheet.js";
import { dismissConnectionErrors, guardClicks } from "./slips.js";
import { View } from "./view.js";

const SHEETS_KEPT = 100;
const TRAIL_SENT = 20;

export class Editor {
  /** @param {Component} component */
  constructor(component) {
    this.component = component;
    this.data = component.data;
    /** @type {Map<number, Sheet>} */
    this.sheets = new Map();
    /** @type {Sheet | null} */
    this.sheet = null;
    /** @type {number | null} the sentence that is open or asked for */
    this.current = this.data.current;
    /** @type {number[]} */
    this.trail = [];
    /** @type {Map<number, string>} sentences whose save needs a second look */
    this.troubles = new Map();
    /** @type {number | null} */
    this.lastAccepted = null;
    /** @type {{ id: number, arc: Arc } | null} */
    this.sought = null;
    this.advancing = false;
    this.finished = this.current === null;
    this.message = "";
    this.restored = this.data.restore?.nonce;
    this.dialogs = new Dialogs(this);
    this.keyboard = new Keyboard(this);
    /** @type {Panel} */
    this.panel = this.data.panel;
    this.byHead = this.data.by_head; // whether the selected word's card is shown in place of its analyses
    this.askedAbout = 0;
    this.seeking = ""; // the id or number of a sentence that the server is looking for
    /** @type {Repeatable | null} */
    this.lastEdit = null;
    const { project, queue } = this.data;
    const send = (/** @type {string} */ tick, /** @type {Change[]} */ changes) =>
      this.component.setStateValue("message", {
        project,
        visit: this.data.visit,
        tick,
        queue,
        current: this.current,
        trail: this.trail.slice(-TRAIL_SENT),
        accepted: this.lastAccepted,
        panel: this.panel,
        word: this.sheet?.selection.node ?? 0,
        seeking: this.seeking,
        changes,
      });
    // People may share a browser, and one's unsent changes must not go out under another's name.
    const owner = this.data.in_team ? `${project}@${encodeURIComponent(this.data.author)}` : project;
    this.outbox = new Outbox(owner, send, () => this.view.renderStatus());
    this.view = new View(this);
    this.listeners = new AbortController();
    const { signal } = this.listeners;
    component.parentElement.append(this.view.root);
    this.view.root.addEventListener("pointerdown", (event) => followPointer(this, event));
    addEventListener("keydown", (event) => this.keyboard.onKey(event), { capture: true, signal });
    addEventListener(
      "beforeunload",
      (event) =>
        (this.dialogs.typing || (this.outbox.unprotected && this.outbox.changes.length)) && event.preventDefault(),
      { signal },
    );
    addEventListener("focus", () => this.outbox.send(), { signal }); // another tab may have changed something
    guardClicks(this, signal);
    dismissConnectionErrors(this, signal);
    this.view.root.addEventListener("keydown", (event) => event.stopPropagation()); // Streamlit has keys of its own
    this.view.root.addEventListener(
      "click",
      (event) => event.detail && !this.dialogs.current && this.view.root.focus({ preventScroll: true }),
    );
    this.view.root.focus({ preventScroll: true });
    this.outbox.send();
    this.render();
  }

  close() {
    this.listeners.abort();
    this.outbox.close();
    this.view.root.remove();
  }

  get actions() {
    return this.sheet && new Actions(this, this.sheet);
  }

  /** A card is about one word in the target, and an adjudicator needs the digits for the two versions. */
  get isCardOpen() {
    const { sheet } = this;
    const isPlain = sheet?.selection.layer === "target" && !sheet.picked.length && sheet.card.mode !== "adjudication";
    return this.byHead && isPlain && !this.panel;
  }

  toggleCard() {
    this.byHead = !this.byHead;
    this.render();
  }

  /** The newest word on the open sentence's flag, be it ours or the server's. */
  get flagged() {
    const own = this.sheet && this.outbox.waitingFor(this.sheet.card.id).filter((change) => change.kind === "flag");
    return own?.at(-1)?.flagged ?? this.sheet?.latest.flagged ?? false;
  }

  render() {
    this.view.render();
    // That panel is about the selected word, so the page must hear of each new one.
    const word = this.panel === "why" ? (this.sheet?.selection.node ?? 0) : 0;
    if (word !== this.askedAbout) {
      this.askedAbout = word;
      if (word) this.outbox.send();
    }
  }

  /** @param {number} id */
  link(id) {
    const address = new URL(location.href);
    address.search = new URLSearchParams({ project: this.data.project, sentence: String(id) }).toString();
    return address.href;
  }

  /** @param {Component} component */
  receive(component) {
    const before = this.data;
    this.component = component;
    if (component.data.session !== before.session) {
      // This answer is to the address, and not to us. Say where we are.
      this.data = { ...before, session: component.data.session, visit: component.data.visit, receipts: {} };
      return this.outbox.sendNow();
    }
    const settled = this.outbox.receive(component.data);
    const data = (this.data = withNewLabels(component.data, this.outbox.changes));
    for (const card of data.cards) {
      const sheet = this.sheets.get(card.id);
      if (sheet) sheet.latest = card;
    }
    for (const { change, receipt } of settled) this.settle(change, receipt);
    if (before.rulebook.labels.some((label) => !data.rulebook.labels.includes(label)))
      for (const sheet of this.sheets.values()) sheet.relabelled = true;
    if (this.outbox.recovering) return this.view.renderStatus();
    if (this.seeking && data.found?.asked === this.seeking) this.arrive(data.found);
    else if (this.advancing) this.advance();
    else if (this.sheet?.relabelled) this.takeNewLabels(this.sheet);
    else if (!this.sheet && this.current !== null) this.open(this.current);
    if (data.restore && data.restore.nonce !== this.restored) {
      this.restored = data.restore.nonce;
      if (data.restore.sentence === this.sheet?.card.id) this.restore(this.sheet, data.restore.document);
    }
    const isSame = JSON.stringify(before.guideline) === JSON.stringify(data.guideline);
    if (isSame && !settled.some(({ change }) => change.kind === "lexicon")) this.view.renderStatus();
    else this.render();
  }

  /** @param {string} text a sentence's id or number */
  seek(text) {
    this.seeking = text;
    this.outbox.send();
  }

  /** @param {Found} found */
  arrive({ asked, id }) {
    this.seeking = "";
    if (id) this.visit(id);
    else this.say(`No sentence has the id or number “${asked}”.`);
  }

  /** @param {Panel} name */
  showPanel(name) {
    if (name === this.panel) return;
    this.panel = name;
    this.outbox.send();
    this.render();
  }

  /** The server has the edits in today's labels, once they are saved. @param {Sheet} sheet */
  takeNewLabels({ card, conflict }) {
    if (!conflict && !this.outbox.waitingFor(card.id).length) this.open(card.id);
  }

  /** @param {Change} change @param {Receipt} receipt */
  settle(change, receipt) {
    if (change.kind === "label" && receipt.message) this.message = `${change.text} was not added. ${receipt.message}`;
    if (["comment change", "lexicon"].includes(change.kind) && receipt.message) this.message = receipt.message;
    if (!("document" in change)) return;
    const card = this.data.cards.find(({ id }) => id === change.sentence);
    let sheet = this.sheets.get(change.sentence);
    if (receipt.outcome === "conflict" && card && card.status !== "retired" && change.document) {
      if (!sheet)
        this.sheets.set(card.id, (sheet = new Sheet({ ...card, document: change.document, rivals: {}, options: [] })));
      const isCard = change.kind === "spot" && change.heads?.length; // it is to be confirmed anew
      sheet.conflict = { message: receipt.message, kind: isCard ? "draft" : change.kind };
      sheet.confirmed.clear();
      sheet.base = change.base;
    } else if (sheet) sheet.base = receipt.revision;
    // Correcting only the source or a tag begins no draft of the target, and undoing every edit ends one.
    if (sheet?.status === "draft" && card && card.status !== "conflict" && !this.outbox.waitingFor(card.id).length)
      sheet.status = card.status;
    if (receipt.outcome === "saved") return;
    if (sheet) sheet.status = "draft";
    this.troubles.set(change.sentence, `${card?.name}: ${receipt.message}`);
  }

  /** @param {Sheet} sheet @param {Doc} doc */
  restore(sheet, doc) {
    const words = (/** @type {Doc} */ { nodes }) => JSON.stringify(nodes.map(({ key, form }) => [key, form]));
    if (words(doc) !== words(sheet.card.document))
      sheet.card = { ...sheet.card, rivals: {}, options: [], disputed: [], proposed: [], doubtful: [], marked: [] };
    this.dialogs.close();
    this.edit(doc);
  }

  /** Show a sentence as soon as its card is here. @param {number} id */
  open(id) {
    const card = this.data.cards.find((one) => one.id === id);
    let sheet = this.sheets.get(id) ?? null;
    if (card && (!sheet || (sheet.outdated && !sheet.conflict && !this.outbox.waitingFor(id).length)))
      sheet = new Sheet(card);
    this.sheets.delete(id);
    if (sheet) this.sheets.set(id, sheet);
    if (sheet && this.sought?.id === id) sheet.select(this.sought.arc[1], this.sought.arc);
    if (sheet) this.sought = null;
    for (const [old, { conflict }] of [...this.sheets].slice(0, -SHEETS_KEPT))
      if (!conflict && !this.outbox.waitingFor(old).length) this.sheets.delete(old);
    const moved = id !== this.current;
    Object.assign(this, { sheet, current: id, advancing: false, finished: false, message: "" });
    this.dialogs.remove();
    const address = new URL(location.href);
    address.searchParams.set("project", this.data.project);
    address.searchParams.set("sentence", String(id));
    history.replaceState(history.state, "", address);
    if (moved) this.outbox.send();
    this.render();
  }

  /** @param {number | undefined} id @param {Arc | null} arc to select there */
  visit(id, arc = null) {
    if (id === undefined) return;
    this.sought = arc && { id, arc };
    if (this.sheet) this.sheet.pending = null;
    if (this.sheet) this.trail.push(this.sheet.card.id);
    this.open(id);
  }

  back() {
    const id = this.trail.pop();
    if (id !== undefined) this.open(id);
  }

  /** Go on to a sentence that was fetched ahead, or wait until the server names one. */
  advance() {
    const { upcoming, current } = this.data;
    const ahead = upcoming.slice(upcoming.indexOf(this.current ?? 0) + 1);
    const next = ahead.find((id) => !this.outbox.waitingFor(id).length);
    if (next !== undefined && (current === this.current || upcoming.includes(this.current ?? 0)))
      return this.open(next);
    this.sheet = null;
    this.finished = current === this.current && !this.outbox.changes.length;
    this.advancing = !this.finished;
    if (this.finished) this.current = null;
    this.render();
  }

  /** @param {Sheet} sheet @param {Decision} kind @param {number[]} heads whose cards a spot review confirms */
  save(sheet, kind, heads = []) {
    const onlyPassing = kind === "skipped" && !sheet.touched;
    if (kind === "skipped" && (sheet.status === "accepted" || sheet.status === "approved")) return this.outbox.send();
    sheet.touched ||= !onlyPassing;
    const adjudicating = sheet.card.mode === "adjudication";
    if (!adjudicating || kind === "accepted") sheet.status = adjudicating ? "approved" : kind;
    this.troubles.delete(sheet.card.id);
    const about = { sentence: sheet.card.id, base: sheet.base, round: sheet.card.round, adjudicating };
    const settled = heads.length ? [] : sheet.doubtful;
    if (kind === "spot") this.outbox.add({ ...about, kind, document: sheet.doc, settled, heads });
    else if (kind === "skipped") this.outbox.add({ ...about, kind, document: onlyPassing ? null : sheet.doc });
    else this.outbox.add({ ...about, kind, document: sheet.doc });
  }

  /** One step of undo. Gives whether it changed anything. @param {Doc} doc @param {EditOptions} options */
  edit(doc, { selection, amend = false, repeat, message = "" } = {}) {
    const { sheet } = this;
    if (!sheet) return false;
    const summary = (/** @type {Doc} */ { nodes, ranges, comments, target, tree, graph }) =>
      JSON.stringify([nodes, ranges, comments, [target, tree, graph].map((arcs) => arcs.map(String).sort())]);
    const changes = summary(doc) !== summary(sheet.doc);
    sheet.unpick();
    if (changes) {
      sheet.change(doc, amend);
      this.save(sheet, "draft");
    }
    if (changes || repeat) this.lastEdit = repeat ?? null;
    if (selection) sheet.select(selection.node, selection.arc, selection.layer);
    this.message = changes ? message : "";
    this.render();
    return changes;
  }

  /** @param {"undo" | "redo"} way */
  travel(way) {
    if (!this.sheet?.travel(way)) return this.say(`There is nothing to ${way} in this sentence.`);
    this.save(this.sheet, "draft");
    this.message = "";
    this.render();
  }

  /** @param {NewChange} change */
  post(change) {
    this.outbox.add(change);
    this.data = withNewLabels(this.data, this.outbox.changes);
    this.render();
  }

  /** @param {"accepted" | "spot" | "skipped"} kind */
  decide(kind) {
    const { sheet } = this;
    if (!sheet) return;
    if (sheet.conflict) return this.say("First choose between your version and theirs.");
    if (kind === "accepted" && sheet.differences.length)
      return this.say(`Settle the marked words first, with 1 or 2: ${sheet.differences.length} left.`);
    const [fault] = kind !== "skipped" ? violations(sheet.doc, this.data.rulebook) : [];
    if (fault) return this.say(`This graph cannot be accepted yet. ${fault.reason}`);
    const [warning] = kind !== "skipped" && sheet.warned !== sheet.doc ? warnings(sheet.doc, this.data.rulebook) : [];
    if (warning) {
      sheet.warned = sheet.doc;
      this.actions?.select(warning.node);
      return this.say(`The graph goes against this: ${warning.reason} If this is an exception, accept once more.`);
    }
    this.save(sheet, kind);
    if (kind !== "skipped") this.lastAccepted = sheet.card.id;
    this.trail.push(sheet.card.id);
    this.advance();
  }

  keepMine() {
    const { sheet } = this;
    if (!sheet?.conflict) return;
    const { kind } = sheet.conflict;
    Object.assign(sheet, { conflict: null, base: sheet.latest.revision, touched: true });
    this.save(sheet, kind);
    this.say("");
  }

  takeLatest() {
    if (!this.sheet) return;
    const { latest } = this.sheet;
    this.troubles.delete(latest.id);
    this.sheets.set(latest.id, new Sheet(latest));
    this.open(latest.id);
  }

  /** @param {string} message */
  say(message) {
    this.message = message;
    this.view.renderStatus();
  }
}
