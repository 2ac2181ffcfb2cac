// Runs in the app's own page, perhaps more than once.
if (!("g2gMarkAddress" in window)) {
  /** @param {string} query */
  const g2gMarkAddress = (query) => {
    const address = new URL(location.href);
    new URLSearchParams(query).forEach((value, name) => address.searchParams.set(name, value));
    history.replaceState(history.state, "", address);
  };
  Object.assign(window, { g2gMarkAddress });

  const rejoin = () => /** @type {HTMLElement | null} */ (document.querySelector(".st-key-rejoin button"))?.click();

  // A restarted server knows none of the page's downloads until it has run the page. The editor rejoins by itself.
  const app = /** @type {HTMLElement} */ (document.querySelector(".stApp"));
  new MutationObserver(() => {
    if (app.dataset.testConnectionState === "CONNECTED" && !document.querySelector(".st-key-editor")) rejoin();
  }).observe(app, { attributeFilter: ["data-test-connection-state"] });

  // The page ends where the message begins, and scrolls if the button that was pressed would now lie below that.
  let pressedAt = 0;
  addEventListener("pointerdown", (event) => (pressedAt = event.y), true);
  const room = new ResizeObserver(() => {
    const height = document.querySelector(".st-key-message")?.getBoundingClientRect().height ?? 0;
    const hidden = Math.min(height, pressedAt + 40 - (innerHeight - height));
    app.style.setProperty("--g2g-message-height", `${height}px`);
    if (hidden > 0) {
      document.querySelector("[data-testid=stMain]")?.scrollBy(0, hidden);
      pressedAt -= hidden;
    }
  });
  /** @type {Element | null} */
  let bar = null;
  new MutationObserver(() => {
    if (!bar?.isConnected && (bar = document.querySelector(".st-key-message"))) room.observe(bar);
  }).observe(app, { childList: true, subtree: true });

  // Unsaved changes to the guideline outlast a visit to another page, but not the tab.
  const UNSAVED = ".st-key-unsaved, .st-key-unseen-unsaved";
  addEventListener("beforeunload", (event) => document.querySelector(UNSAVED) && event.preventDefault());

  // Another tab has come to the sign-in form, so this one may no longer show its page either.
  addEventListener("storage", (event) => {
    if (event.key === "g2g signed out" && !document.querySelector(".st-key-unseen-signed-out")) rejoin();
  });

  // The second half of a double click, or of a doubled Enter, would meet whatever the first half put in its place.
  const DOUBLE_MS = 500;
  const BUTTONS = ".stButton, .stFormSubmitButton, .stDownloadButton";
  /** @type {{ place: string, time: number, onButton: boolean } | null} */
  let last = null;

  /** @param {Event} event @param {string} selector */
  const meets = (event, selector) => event.target instanceof Element && !!event.target.closest(selector);
  /** @param {Event} event @param {string} place */
  const repeats = (event, place) => place === last?.place && event.timeStamp - last.time < DOUBLE_MS;
  /** @param {Event} event */
  const swallow = (event) => {
    event.preventDefault();
    event.stopImmediatePropagation();
  };

  /** @param {Event} event */
  const guardClick = (event) => {
    if (!(event instanceof MouseEvent) || (event.type === "click" && !event.detail)) return; // by key
    const place = `${Math.floor(event.x)} ${Math.floor(event.y)}`;
    const isSecond = last && (event.detail > 1 || repeats(event, place)); // the system's measure may be slower
    const onButton = meets(event, BUTTONS) || !!(isSecond && last?.onButton);
    if (isSecond && onButton) swallow(event);
    if (event.type === "click") last = { place, time: event.timeStamp, onButton };
  };
  /** @param {KeyboardEvent} event */
  const guardEnter = (event) => {
    if (event.key === "Enter" && repeats(event, "Enter") && meets(event, `${BUTTONS}, .stForm input`)) swallow(event);
    last = { place: event.key, time: event.timeStamp, onButton: false };
  };
  for (const type of ["pointerdown", "mousedown", "click"]) addEventListener(type, guardClick, true);
  addEventListener("keydown", guardEnter, true);
  // Someone who has changed a field meanwhile means to press again, however quick they were.
  for (const type of ["input", "change"]) addEventListener(type, () => (last = null), true);
}
