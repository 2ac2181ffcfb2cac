// The editor's page: everything around the drawing.
import { button, classes, html, refill } from "./dom.js";
import { commentLine, remarksOn } from "./comments.js";
import { draw } from "./drawing.js";
import { sameArc } from "./edits.js";
import { faultList, isUnfinished } from "./faults.js";
import { evidenceFor, evidenceList } from "./evidence.js";
import { cardSummary, headCard } from "./head_card.js";
import { DECIDING, describeKey, REPEATING } from "./keys.js";
import { metadataLines } from "./metadata.js";
import { definitionOf } from "./labels.js";
import { otherDoubts, rivalList } from "./rivals.js";
import { chosenRows, SOURCE_ARCS } from "./rows.js";
import { isAtFault, violations, warnings } from "./rules.js";
import { lexiconWarnings } from "./senses.js";
import { Tour } from "./tour.js";
import { selectionBar, toolButtons } from "./toolbar.js";
import { joinedToNext, tokensOf } from "./word_edits.js";

const ZOOMS = [0.5, 0.65, 0.8, 1, 1.2, 1.5];
const SMALLEST_FIT = 0.72; // labels are then 9 pixels high
const LARGEST_FIT = 1.25;
const ACCEPT = { whole: "Accept", audit: "Accept", spot: "Settle marked words", adjudication: "Approve" };

/** @typedef {import("./sheet.js").Sheet} OpenSheet */

export class View {
  /** @param {import("./editor.js").Editor} editor */
  constructor(editor) {
    this.editor = editor;
    this.saveState = html("span", { class: "save-state", role: "status" });
    this.heading = html("div", { class: "row heading" });
    this.notices = html("div", { class: "notices" });
    this.context = html("p", { class: "context", dir: "auto" });
    this.metadata = html("div", { class: "metadata" });
    this.tools = html("div", { class: "row tools" });
    this.selected = html("div", { class: "row selection" });
    this.stage = html("div", { class: "stage" });
    this.rivals = html("div", { class: "rivals" });
    this.doubts = html("div", { class: "doubts" });
    this.summary = html("div", { class: "summary" });
    this.evidence = html("div", { class: "evidence" });
    this.comments = html("div", { class: "comments" });
    this.legend = html("div", { class: "row legend" });
    this.tour = new Tour(() => editor.dialogs.focus());
    this.showsParsers = false;
    this.root = html("div", {
      class: "editor",
      tabindex: 0,
      role: "application",
      "aria-label": "Graph editor. Press ? for the keys.",
    });
    const below = html(
      "div",
      { class: "below" },
      this.rivals,
      this.doubts,
      html("div", {}, this.comments, this.summary, this.evidence),
    );
    // What comes and goes takes its room from the top of the stage, so that it moves neither a word nor a button.
    const alerts = html("div", { class: "alerts" }, this.notices, this.selected);
    this.root.append(this.heading, this.tools, this.tour.root, this.context, this.metadata, alerts, this.stage);
    this.root.append(this.legend, below);
    this.rows = chosenRows(editor.data);
    /** @type {number | null} null fits the drawing to the stage */
    this.zoom = null;
    /** @type {Map<Element, string>} */
    this.shown = new Map();
    /** @type {OpenSheet | null} */
    this.drawn = null;
    this.room = { width: 0, height: 0 };
    new ResizeObserver(() => {
      const [width, height] = [this.stage.offsetWidth, this.stage.offsetHeight];
      if (Math.abs(width - this.room.width) + Math.abs(height - this.room.height) < 4) return;
      this.room = { width, height };
      this.drawn = null;
      requestAnimationFrame(() => editor.render());
    }).observe(this.stage);
  }

  /** Rebuild a part only if what it shows has changed, so that an answer from the server never swallows a click.
   * @param {Element} part @param {unknown} state @param {() => import("./dom.js").Child[]} build */
  update(part, state, build) {
    const summary = JSON.stringify(state);
    if (this.shown.get(part) === summary) return;
    this.shown.set(part, summary);
    const hadFocus = part.contains(/** @type {ShadowRoot} */ (this.root.getRootNode()).activeElement);
    refill(part, ...build());
    if (hadFocus) this.root.focus({ preventScroll: true });
  }

  /** For a part whose looks tell all that its buttons do.
   * @param {Element} part @param {import("./dom.js").Child[]} children */
  replace(part, children) {
    const looks = children.map((child) => (child instanceof Element ? child.outerHTML : child));
    this.update(part, looks, () => children);
  }

  /** @param {string} text @param {string} shownKey @param {string} key @param {import("./dom.js").Attributes} attributes */
  command(text, shownKey, key = shownKey.toLowerCase(), attributes = {}) {
    const run = (/** @type {MouseEvent} */ event) =>
      this.editor.keyboard.run(key, DECIDING.includes(key) && event.detail > 0);
    return button(text, shownKey, run, {
      title: describeKey(key),
      ...attributes,
      "data-repeats": REPEATING.includes(key),
    });
  }

  /** The parts that depend on the server. */
  renderStatus() {
    const { sheet, data, outbox, trail, flagged } = this.editor;
    const [state, words] = outbox.state;
    this.saveState.textContent = words;
    this.saveState.dataset.state = state;
    this.root.dataset.sentence = sheet ? String(sheet.card.id) : "";
    const confirms = this.editor.isCardOpen && sheet?.card.may_confirm;
    this.update(
      this.heading,
      [sheet?.card.id, sheet?.card.mode, sheet?.status, flagged, data.place, trail.length > 0, confirms],
      () => [
        sheet &&
          html(
            "a",
            { class: "name", href: this.editor.link(sheet.card.id), title: "The link to this sentence" },
            sheet.card.name,
          ),
        sheet &&
          html("span", { class: `badge ${sheet.status}` }, sheet.status === "spot" ? "partly checked" : sheet.status),
        flagged && html("span", { class: "badge flagged" }, "⚑ flagged"),
        html("span", { class: "muted grow" }, data.place),
        this.saveState,
        button("Back", "B", () => this.editor.back(), { disabled: !trail.length }),
        sheet && this.command("Skip", "S"),
        (confirms || sheet?.card.mode === "spot") && this.command("Accept all", "⇧Enter", "Shift+Enter"),
        sheet &&
          this.command(confirms ? "Confirm the card" : ACCEPT[sheet.card.mode], "Enter", "Enter", { class: "primary" }),
      ],
    );
    if (sheet) this.replace(this.tools, toolButtons(this.editor, sheet));
    this.renderNotices(sheet);
    const evidence = sheet && evidenceFor(data, sheet);
    this.update(this.evidence, [sheet?.card.id, evidence, this.showsParsers], () =>
      sheet && evidence ? evidenceList(this.editor, sheet, evidence) : [],
    );
    const remarks = sheet ? remarksOn(this.editor, sheet) : [];
    this.update(this.comments, remarks, () => remarks.map((remark) => commentLine(this.editor, remark)));
  }

  /** @param {OpenSheet | null} sheet */
  renderNotices(sheet) {
    const { editor } = this;
    const others = [...editor.troubles].filter(([id]) => id !== sheet?.card.id);
    const newer = !!sheet?.outdated && !sheet.conflict && !editor.outbox.waitingFor(sheet.card.id).length;
    const note = sheet?.latest.note;
    const notice = (/** @type {import("./dom.js").Child[]} */ ...children) =>
      html("div", { class: "row notice", role: "alert" }, ...children);
    this.update(
      this.notices,
      [sheet?.card.id, note, others, newer, sheet?.conflict, sheet?.conflict && sheet.latest.revision, editor.message],
      () => [
        editor.message && notice(editor.message),
        note && notice(note),
        ...others.map(([id, text]) =>
          notice(
            text,
            button("Open it", "", () => editor.visit(id)),
          ),
        ),
        newer &&
          notice(
            "There is a newer graph for this sentence. Yours was left as it is.",
            button("Show the newer one", "", () => editor.takeLatest()),
          ),
        sheet?.conflict &&
          notice(
            `${sheet.conflict.message} Theirs is drawn here, and yours below. Both stay in the history.`,
            button("Keep mine", "", () => editor.keepMine()),
            button("Take theirs", "", () => editor.takeLatest()),
          ),
        sheet?.conflict && html("div", { class: "stage theirs" }, this.theirVersion(sheet)),
      ],
    );
  }

  /** @param {OpenSheet} sheet */
  theirVersion({ latest, doc }) {
    const edited = latest.document.target.filter((arc) => !doc.target.some((own) => sameArc(own, arc)));
    return draw(latest.document, {
      rightToLeft: latest.right_to_left,
      edited,
      rows: ["Sense", ...this.rows],
      zoom: () => 0.8,
    });
  }

  /** By default under the selected word, so that the target graph stays in sight.
   * @param {HTMLElement} dialog @param {Element} [under] */
  place(dialog, under) {
    this.root.append(dialog);
    const word = (under ?? this.stage.querySelector(".word.selected") ?? this.stage).getBoundingClientRect();
    const [own, area] = [dialog.getBoundingClientRect(), this.root.getBoundingClientRect()];
    dialog.style.left = `${Math.max(area.left, Math.min(word.left - (under ? 0 : 20), area.right - own.width))}px`;
    const keepInSight = () =>
      (dialog.style.top = `${Math.max(64, Math.min(word.bottom + 8, innerHeight - dialog.offsetHeight - 8))}px`);
    keepInSight();
    new ResizeObserver(keepInSight).observe(dialog); // a form grows by its warnings
  }

  render() {
    const { sheet, data } = this.editor;
    this.renderStatus();
    this.root.classList.toggle("idle", !sheet);
    this.root.classList.toggle("with-panel", !!this.editor.panel && !!sheet);
    if (!sheet)
      return refill(
        this.stage,
        html("p", { class: "end" }, this.editor.finished ? "Nothing is left in this queue." : "Loading…"),
      );
    const faults = sheet.differences.length ? [] : violations(sheet.doc, data.rulebook);
    const { selection, doc, card } = sheet;
    const unusual = warnings(doc, data.rulebook);
    this.update(this.context, [card.id, doc.nodes, doc.ranges, selection.node, sheet.picked], () =>
      this.runningText(sheet),
    );
    this.replace(this.metadata, this.rows.includes("Metadata") ? metadataLines(this.editor, doc) : []);
    this.replace(this.selected, selectionBar(this.editor, sheet));
    const { editor } = this;
    const { isCardOpen } = editor;
    const amiss = [...faultList(editor, sheet, faults, unusual), ...lexiconWarnings(editor, sheet)];
    this.root.classList.toggle("with-card", isCardOpen);
    refill(this.rivals, ...(isCardOpen ? headCard : rivalList)(editor, sheet));
    refill(this.doubts, ...amiss, ...(isCardOpen ? [] : otherDoubts(editor, sheet)));
    refill(this.summary, ...(isCardOpen || card.mode === "adjudication" ? [] : cardSummary(editor, sheet)));
    this.replace(this.legend, this.editor.panel ? this.panelBar() : this.explanation(sheet));
    const edited = sheet.edited("target");
    const isOpen = (/** @type {number} */ key) => sheet.isUntouched(key) && !sheet.reviewed;
    const showsSource = this.rows.includes(SOURCE_ARCS) || selection.layer !== "target";
    const listed = faults.filter((fault) => !isUnfinished(sheet, faults, fault));
    const picture = draw(doc, {
      rightToLeft: card.right_to_left,
      source: showsSource || this.rows.includes("Source") ? doc[data.source_layer] : [],
      isFolded: !showsSource,
      define: (label) => definitionOf(data, label)?.definition,
      mended: sheet.edited(data.source_layer),
      rows: ["Sense", ...this.rows],
      selection,
      head: isCardOpen ? selection.node : 0,
      picked: sheet.picked,
      disputed: sheet.reviewed ? [] : card.disputed,
      byRules: sheet.reviewed ? [] : card.by_rules,
      edited,
      proposed: sheet.proposed,
      doubtful: sheet.doubtful.filter(isOpen),
      likelyWrong: card.likely_wrong.filter(isOpen),
      marked: card.marked,
      faults: listed,
      faultyArcs: doc.target.filter((arc) => listed.some((fault) => isAtFault(doc, arc, fault))),
      unusual: unusual.map(({ node }) => node),
      zoom: (width, height) => this.zoom ?? this.fittingZoom(width, height, sheet),
    });
    this.show(picture, sheet);
  }

  /** The drawing stands on the stage's floor, so the words stay in place while arcs come and go above them.
   * @param {SVGElement} picture @param {OpenSheet} sheet */
  show(picture, sheet) {
    const { stage } = this;
    const isNew = sheet !== this.drawn;
    const [left, fromFloor] = [stage.scrollLeft, stage.scrollHeight - stage.scrollTop];
    this.drawn = sheet;
    refill(stage, picture);
    const [x, wide] = [Number(picture.dataset.selectedAt), this.room.width];
    stage.scrollLeft = isNew || x < left + 60 || x > left + wide - 60 ? x - wide / 2 : left;
    stage.scrollTop = isNew
      ? Number(picture.dataset.wordsEnd) + 70 - stage.clientHeight
      : stage.scrollHeight - fromFloor;
  }

  /** As large as fits, as far as it stays legible. While a sentence is open, it only shrinks.
   * @param {number} width @param {number} height @param {OpenSheet} sheet */
  fittingZoom(width, height, sheet) {
    const before = sheet === this.drawn ? Number(this.stage.querySelector("svg")?.dataset.zoom) : 0;
    const fit = Math.min((this.room.width - 20) / width, (this.room.height - 20) / height);
    return Math.max(SMALLEST_FIT, Math.min(fit, before || LARGEST_FIT));
  }

  /** @param {number} step */
  zoomBy(step) {
    const now = this.zoom ?? Number(this.stage.querySelector("svg")?.dataset.zoom);
    this.zoom = (step > 0 ? ZOOMS.find((zoom) => zoom > now) : [...ZOOMS].reverse().find((zoom) => zoom < now)) ?? now;
    this.drawn = null;
    this.render();
  }

  /** @param {OpenSheet} sheet */
  runningText({ doc, card, selection, picked }) {
    const words = tokensOf(doc).flatMap((token) => {
      const { form, misc } = token;
      const keys = "keys" in token ? token.keys : [token.key];
      const marks = { selected: keys.includes(selection.node), picked: keys.some((key) => picked.includes(key)) };
      const unspaced =
        joinedToNext(misc) || (misc === "_" && /[\p{Script=Han}\u3000-\u303f\uff00-\uffef]$/u.test(form));
      return [html("span", { "data-key": keys[0], class: classes(marks) }, form), !unspaced && " "];
    });
    const [before, after] = card.neighbours.map(
      (other) =>
        other &&
        html(
          "a",
          { class: "neighbour", title: "Open this sentence", onclick: () => this.editor.visit(other.id) },
          other.text,
        ),
    );
    return [before, " ", html("span", { class: "own" }, ...words), " ", after];
  }

  panelBar() {
    const title = html("b", { class: "grow" }, describeKey(this.editor.panel));
    return [title, button("Close", "Esc", () => this.editor.showPanel(""))];
  }

  /** Who made the selected word's arcs, why this sentence is shown, and what the signs mean. @param {OpenSheet} sheet */
  explanation(sheet) {
    const { card, reviewed, touched, word } = sheet;
    const asOpened = sheet.isUntouched(word.key) && (sheet.status === card.status || sheet.status === "draft");
    const madeBy = asOpened && card.provenance[word.key];
    const isBegun = card.mode === "whole" && !card.document.target.length && sheet.doc.target.length > 0;
    const why = reviewed
      ? !touched && `Accepted by: ${card.author}.`
      : card.reason && !isBegun && `Why this sentence: ${card.reason}`;
    const signs = [
      card.mode === "adjudication" ? "? the versions differ" : card.likely_wrong.length > 0 && "? likely wrong",
      card.disputed.length > 0 && "Δ parsers differ",
      card.by_rules.length > 0 && "§ by a rule",
      touched && "• your edit",
    ];
    return [
      html("span", { class: "provenance" }, madeBy && `“${word.form}”: ${madeBy}.`),
      html("span", { class: "reason grow", title: why || null }, why),
      html("span", {}, signs.filter(Boolean).join(" · ")),
    ];
  }
}
