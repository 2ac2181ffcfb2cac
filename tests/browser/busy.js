// Gives the page the attribute `data-busy` from each input until the server has answered it and the answer is drawn.
// Streamlit's own `data-test-script-state` will not do: it changes only once a run has begun, and knows no upload.
{
  // Field numbers and one value, from Streamlit's BackMsg, ClientState and ForwardMsg.
  const [RERUN_SCRIPT, FILE_URLS_REQUEST, IS_AUTO_RERUN] = [11, 16, 6];
  const [NEW_SESSION, SCRIPT_FINISHED, FILE_URLS_RESPONSE, FINISHED_EARLY_FOR_RERUN] = [4, 6, 19, 2];
  const FLUSH_MS = 15; // Streamlit sends and draws after timers of up to 10 ms

  /** The fields of a protobuf message, by number. Streamlit's outer ones hold only integers and bytes. */
  const fieldsOf = (bytes) => {
    const fields = new Map();
    let at = 0;
    const varint = () => (bytes[at] < 128 ? bytes[at++] : bytes[at++] - 128 + 128 * varint());
    while (at < bytes.length) {
      const [tag, value] = [varint(), varint()];
      fields.set(tag >> 3, tag & 2 ? bytes.subarray(at, (at += value)) : value);
    }
    return fields;
  };

  const awaited = new Set(["run"]);
  let turn = 0;
  const isUnfinished = () =>
    document.querySelector("[data-testid=stSkeleton]") ||
    document.getAnimations().some((one) => one.effect.target.matches("details"));
  const stir = () => {
    const own = ++turn;
    const rest = () => {
      if (own !== turn || awaited.size) return;
      if (isUnfinished()) stir();
      else document.documentElement.removeAttribute("data-busy");
    };
    document.documentElement.setAttribute("data-busy", "");
    setTimeout(() => requestIdleCallback(rest), FLUSH_MS);
  };

  for (const type of ["click", "keydown", "input", "change", "focusout", "popstate"])
    addEventListener(type, stir, true);
  addEventListener("DOMContentLoaded", stir);

  window.WebSocket = class extends WebSocket {
    constructor(...options) {
      super(...options);
      this.addEventListener("message", ({ data }) => {
        const fields = fieldsOf(new Uint8Array(data));
        if (fields.has(NEW_SESSION)) awaited.add("run");
        if (fields.has(SCRIPT_FINISHED) && fields.get(SCRIPT_FINISHED) !== FINISHED_EARLY_FOR_RERUN)
          awaited.delete("run");
        if (fields.has(FILE_URLS_RESPONSE)) awaited.delete("file URLs");
        stir();
      });
      this.addEventListener("close", () => (awaited.clear(), stir()));
    }

    send(bytes) {
      const fields = fieldsOf(bytes);
      // A timer's request gets no answer if its fragment is gone by then.
      if (fields.has(RERUN_SCRIPT) && !fieldsOf(fields.get(RERUN_SCRIPT)).get(IS_AUTO_RERUN)) awaited.add("run");
      if (fields.has(FILE_URLS_REQUEST)) awaited.add("file URLs");
      stir();
      super.send(bytes);
    }
  };

  window.XMLHttpRequest = class extends XMLHttpRequest {
    send(body) {
      awaited.add(this);
      this.addEventListener("loadend", () => (awaited.delete(this), stir()));
      stir();
      super.send(body);
    }
  };
}
