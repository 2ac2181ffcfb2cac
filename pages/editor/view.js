// The editor's page: everything around the drawing.
import { button, classes, html, refill } from "./dom.js";
import { draw } from "./drawing.js";
import { sameArc } from "./edits.js";
import { faultList, isUnfinished } from "./faults.js";
import { evidenceFor, evidenceList } from "./evidence.js";
import { describeKey, REPEATING } from "./keys.js";
import { metadataLines } from "./metadata.js";
import { rivalList } from "./rivals.js";
import { chosenRows } from "./rows.js";
import { violations, warnings } from "./rules.js";
import { selectionBar, toolButtons } from "./toolbar.js";
import { joinedToNext, tokensOf } from "./word_edits.js";

const ZOOMS = [0.5, 0.65, 0.8, 1, 1.2, 1.5];
const SMALLEST_FIT = 0.72;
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
    this.below = html("div", { class: "below" });
    this.evidence = html("div", { class: "evidence" });
    this.comments = html("div", { class: "comments" });
    this.root = html("div", {
      class: "editor",
      tabindex: 0,
      role: "application",
      "aria-label": "Graph editor. Press ? for the keys.",
    });
    this.root.append(this.heading, this.context, this.metadata, this.tools, this.stage);
    this.root.append(this.selected, this.notices, this.below, this.comments);
    this.rows = chosenRows(editor.data);
    /** @type {number | null} null shrinks a drawing a little if that makes it fit */
    this.zoom = null;
    /** @type {Map<Element, string>} */
    this.shown = new Map();
    /** @type {OpenSheet | null} */
    this.drawn = null;
    this.stageWidth = 0;
    new ResizeObserver(([{ contentRect }]) => {
      const changed = Math.abs(contentRect.width - this.stageWidth) > 20;
      if (changed) this.stageWidth = contentRect.width;
      if (changed) requestAnimationFrame(() => editor.render());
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
    return button(text, shownKey, () => this.editor.run(key), {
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
    this.update(
      this.heading,
      [sheet?.card.id, sheet?.card.mode, sheet?.status, flagged, data.place, trail.length > 0],
      () => [
        sheet &&
          html(
            "a",
            { class: "name", href: this.editor.link(sheet.card.id), title: "The link to this sentence" },
            sheet.card.name,
          ),
        sheet && html("span", { class: `badge ${sheet.status}` }, sheet.status),
        flagged && html("span", { class: "badge flagged" }, "⚑ flagged"),
        html("span", { class: "muted grow" }, data.place),
        this.saveState,
        button("Back", "B", () => this.editor.back(), { disabled: !trail.length }),
        sheet && this.command("Skip", "S"),
        sheet?.card.mode === "spot" && this.command("Accept all", "⇧Enter", "Shift+Enter"),
        sheet && this.command(ACCEPT[sheet.card.mode], "Enter", "Enter", { class: "primary" }),
      ],
    );
    if (sheet) this.replace(this.tools, toolButtons(this.editor, sheet));
    this.renderNotices(sheet);
    const evidence = sheet && evidenceFor(data, sheet);
    this.update(this.evidence, [sheet?.card.id, evidence], () =>
      sheet && evidence ? evidenceList(this.editor, sheet, evidence) : [],
    );
    const unsent = sheet ? outbox.waitingFor(sheet.card.id).filter((change) => change.kind === "comment") : [];
    const remarks = [
      ...(sheet?.latest.comments ?? []),
      ...unsent.map(({ about, text }) => ({ author: data.author, created: 0, about, text })),
    ];
    this.update(this.comments, remarks, () =>
      remarks.map(({ author, created, about, text }) => {
        const when = created
          ? new Date(created * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "short" })
          : "sending";
        return html(
          "p",
          { class: "comment" },
          html("small", {}, `${author}, ${when}${about && `, on ${about}`}`),
          html("span", { dir: "auto" }, text),
        );
      }),
    );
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
            `${sheet.conflict.message} Yours is above, theirs below. Both stay in the history.`,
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
    return draw(latest.document, { rightToLeft: latest.right_to_left, edited, rows: this.rows });
  }

  /** Under the selected word, so that the target graph stays in sight. @param {HTMLElement} dialog */
  place(dialog) {
    this.root.append(dialog);
    const word = (this.stage.querySelector(".word.selected") ?? this.stage).getBoundingClientRect();
    const [own, area] = [dialog.getBoundingClientRect(), this.root.getBoundingClientRect()];
    dialog.style.left = `${Math.max(area.left, Math.min(word.left - 20, area.right - own.width))}px`;
    const keepInSight = () =>
      (dialog.style.top = `${Math.max(64, Math.min(word.bottom + 8, innerHeight - dialog.offsetHeight - 8))}px`);
    keepInSight();
    new ResizeObserver(keepInSight).observe(dialog); // a form grows by its warnings
  }

  render() {
    const { sheet, data } = this.editor;
    this.renderStatus();
    this.root.classList.toggle("idle", !sheet);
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
    refill(
      this.below,
      rivalList(this.editor, sheet),
      html("div", {}, ...faultList(this.editor, sheet, faults, unusual), this.evidence, this.legend(sheet)),
    );

    const edited = sheet.edited("target");
    const picture = draw(doc, {
      rightToLeft: card.right_to_left,
      source: this.rows.includes("Source") || selection.layer !== "target" ? doc[data.source_layer] : [],
      mended: sheet.edited(data.source_layer),
      rows: this.rows,
      selection,
      picked: sheet.picked,
      disputed: sheet.reviewed ? [] : card.disputed,
      byRules: sheet.reviewed ? [] : card.by_rules,
      edited,
      proposed: sheet.proposed,
      doubtful: sheet.doubtful.filter((key) => !edited.some((arc) => arc[1] === key)),
      marked: card.marked,
      faults: faults.filter((fault) => !isUnfinished(sheet, faults, fault)),
      unusual: unusual.map(({ node }) => node),
      zoom: (width) => this.zoom ?? this.fittingZoom(width),
    });
    this.show(picture, sheet);
  }

  /** The words stay where they are on the screen while arcs come and go above them.
   * @param {SVGElement} picture @param {OpenSheet} sheet */
  show(picture, sheet) {
    const wordsAt = Number(picture.dataset.wordsAt);
    const before = sheet === this.drawn ? Number(this.stage.dataset.wordsAt) : 0;
    const line = Math.max(wordsAt + (before ? 0 : 12), before, 170);
    picture.style.marginTop = `${line - wordsAt}px`;
    this.stage.dataset.wordsAt = String(line);
    this.drawn = sheet;
    refill(this.stage, picture);
    const [x, wide] = [Number(picture.dataset.selectedAt), this.stageWidth];
    if (Number(picture.getAttribute("width")) > wide) {
      const left = this.stage.scrollLeft;
      if (!before || x < left + 60 || x > left + wide - 60) this.stage.scrollLeft = x - wide / 2;
    }
    if (!before) this.stage.scrollTop = line - 330;
  }

  /** A drawing that must scroll anyway stays large enough to read. @param {number} width */
  fittingZoom(width) {
    const fit = Math.min(1, (this.stageWidth - 22) / width);
    return fit < SMALLEST_FIT ? 0.9 : fit;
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

  /** @param {OpenSheet} sheet */
  legend(sheet) {
    const { card, reviewed, touched, word } = sheet;
    const asOpened = sheet.isUntouched(word.key) && (sheet.status === card.status || sheet.status === "draft");
    const madeBy = asOpened && card.provenance[word.key];
    const isBegun = card.mode === "whole" && !card.document.target.length && sheet.doc.target.length > 0;
    const why = reviewed
      ? !touched && `Accepted by: ${card.author}.`
      : card.reason && !isBegun && `Why this sentence: ${card.reason}`;
    return html(
      "div",
      {},
      html("p", { class: "reason" }, why),
      html("p", { class: "muted provenance" }, madeBy ? `“${word.form}”: ${madeBy}.` : "\u00a0"),
      html(
        "p",
        { class: "muted" },
        `${card.mode === "adjudication" ? "? the versions differ" : "Δ the parsers differ  ·  ? in doubt"}${card.by_rules.length ? "  ·  § made by a rule" : ""}  ·  • your edit  ·  below the words: the source`,
      ),
    );
  }
}
