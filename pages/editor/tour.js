// The first steps, one line at a time, until someone has gone through them in this browser.
import { button, html, refill } from "./dom.js";

const TOUR_SEEN = "g2g-tour";
const STEPS = [
  "To correct a word, click it. Then click the right analysis below, or press its number. Words with ? are likeliest wrong.",
  "To add an arc, drag from the head to the word. To give an arc another head, drag its label there. Z undoes anything.",
  "When the whole graph is right, press Enter to accept it. S skips it. Every edit is saved by itself.",
];

export class Tour {
  /** @param {() => void} refocus */
  constructor(refocus) {
    this.refocus = refocus;
    this.root = html("div", { class: "row tour" });
    try {
      if (!localStorage.getItem(TOUR_SEEN)) this.start();
    } catch {
      // A browser that keeps nothing would show it at every visit.
    }
  }

  start(step = 0) {
    const isLast = step === STEPS.length - 1;
    const next = () => {
      this.start(step + 1);
      this.refocus();
    };
    refill(
      this.root,
      html("b", {}, `Step ${step + 1} of ${STEPS.length}`),
      html("span", { class: "grow" }, STEPS[step]),
      !isLast && button("Next step", "", next),
      button(isLast ? "Got it" : "Hide", "", () => this.end()),
    );
  }

  end() {
    refill(this.root);
    this.refocus();
    try {
      localStorage.setItem(TOUR_SEEN, "seen");
    } catch {
      // It stays hidden for this visit.
    }
  }
}
