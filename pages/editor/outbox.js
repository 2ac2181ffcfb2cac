// Changes wait here, and in the browser's storage, until the server confirms them. Streamlit drops some messages that
// follow each other quickly, so each message holds every unconfirmed change, and one is in flight at a time.

const RESEND_MS = 1500;
const SLOWEST_RESEND_MS = 6000;
const OFFLINE_MS = 4000;

/** @param {Change} change */
export function changeId(change) {
  return `${change.writer}:${change.number}`;
}

export class Outbox {
  /** @param {string} owner @param {(tick: string, changes: Change[]) => void} send @param {() => void} onState */
  constructor(owner, send, onState) {
    this.prefix = `g2g:${owner}:`;
    this.transmit = send;
    this.onState = onState;
    this.writer = `${Date.now().toString(36)}-${crypto.getRandomValues(new Uint32Array(2)).join("")}`;
    this.count = 0;
    this.ticks = 0;
    /** @type {string | null} */
    this.inFlight = null;
    this.waitingSince = 0;
    this.again = false;
    this.error = "";
    this.unprotected = false;
    /** @type {Change[]} */
    this.changes = this.leftBehind();
    this.timer = setInterval(() => this.resendIfStuck(), 500);
    this.sentAt = 0;
  }

  /** What an earlier page could not deliver. Sending a change twice is harmless. */
  leftBehind() {
    try {
      const keys = Object.keys(localStorage).filter((key) => key.startsWith(this.prefix));
      const changes = keys.map((key) => /** @type {Change} */ (JSON.parse(localStorage[key])));
      return changes.sort((a, b) => a.writer.localeCompare(b.writer) || a.number - b.number);
    } catch {
      return [];
    }
  }

  /** @param {NewChange} fields */
  add(fields) {
    const change = { ...fields, writer: this.writer, number: ++this.count };
    const outdated = (/** @type {Change} */ old) =>
      old.kind === "draft" && old.sentence === change.sentence && old.writer === this.writer;
    const replaced = "document" in change && change.document ? this.changes.filter(outdated) : [];
    this.changes.push(change);
    try {
      localStorage.setItem(this.prefix + changeId(change), JSON.stringify(change));
    } catch {
      this.unprotected = true;
    }
    replaced.forEach((old) => this.forget(old));
    this.send();
  }

  /** @param {Change} change */
  forget(change) {
    this.changes = this.changes.filter((other) => other !== change);
    try {
      localStorage.removeItem(this.prefix + changeId(change));
    } catch {
      this.unprotected = true;
    }
  }

  /** Send soon: after the edit is drawn, and after the message in flight is answered. */
  send() {
    this.again = true;
    setTimeout(() => this.again && !this.inFlight && this.sendNow());
  }

  sendNow() {
    this.again = false;
    this.sentAt = Date.now();
    if (!this.inFlight) this.waitingSince = this.sentAt;
    this.inFlight = `${this.writer}:${++this.ticks}`;
    this.transmit(this.inFlight, this.changes);
  }

  /** Ever more seldom: each message restarts the page's run, so a team's resends could swamp a busy server. */
  resendIfStuck() {
    if (!this.inFlight && !this.changes.length) return;
    const patience = Math.min(RESEND_MS + Math.max(0, this.sentAt - this.waitingSince), SLOWEST_RESEND_MS);
    const waited = Date.now() - this.sentAt;
    if (waited > patience) this.sendNow();
    if (waited > RESEND_MS) this.onState();
  }

  /** Take the server's answer, and return the changes that it settles. @param {PageData} data */
  receive(data) {
    const answered = this.changes.flatMap((change) => {
      const receipt = data.receipts[changeId(change)];
      return receipt ? [{ change, receipt }] : [];
    });
    this.error = answered.find(({ receipt }) => receipt.outcome === "error")?.receipt.message ?? "";
    const settled = answered.filter(({ receipt }) => receipt.outcome !== "error");
    settled.forEach(({ change }) => this.forget(change));
    if (data.tick === this.inFlight) this.inFlight = null;
    else if (answered.length) this.waitingSince = Date.now();
    if (this.again) this.send();
    return settled;
  }

  /** @param {number} sentence */
  waitingFor(sentence) {
    return this.changes.filter((change) => change.sentence === sentence);
  }

  get recovering() {
    return !this.error && this.changes.some((change) => change.writer !== this.writer);
  }

  /** @returns {[string, string]} a state and its words */
  get state() {
    const kept = this.unprotected ? "keep this page open" : "kept in this browser";
    if (!this.changes.length) return ["saved", "✓ Saved"];
    if (this.error) return ["failing", `⚠ Not saved, ${kept}. ${this.error}`];
    if (!this.inFlight || Date.now() - this.waitingSince <= OFFLINE_MS) return ["saving", "… Saving"];
    if (navigator.onLine && document.querySelector('.stApp[data-test-connection-state="CONNECTED"]'))
      return ["saving", `… The server is busy, as with a change to many sentences. Not saved yet, ${kept}`];
    return ["failing", `⚠ No connection. Not saved yet, ${kept}`];
  }

  close() {
    clearInterval(this.timer);
  }
}
