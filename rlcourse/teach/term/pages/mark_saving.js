// Talking to the server. A change stays in the tab's storage until the server has it.

const { address, course, xsrf } = document.body.dataset;
const PATIENCE_MS = 20000;
const RETRY_MS = 3000;
const UNSAVED = `rlcourse unsaved ${address} ${course}`;

// The tab's name is stored only while the page is away: a reload keeps it, a duplicate does not.
const randomName = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
const tab = sessionStorage.getItem("rlcourse tab") ?? randomName();
addEventListener("pageshow", () => sessionStorage.removeItem("rlcourse tab"));
addEventListener("pagehide", () => sessionStorage.setItem("rlcourse tab", tab));

let lastRequest = Promise.resolve();

/** Requests go one at a time, so that their replies come in order. */
function ask(action, request) {
  const reply = lastRequest.then(() => post(action, request));
  lastRequest = reply.catch(() => {});
  return reply;
}

async function post(action, request) {
  const response = await fetch(`${address}/${action}?course=${encodeURIComponent(course)}`, {
    method: "POST",
    headers: { "X-XSRFToken": xsrf },
    body: JSON.stringify({ tab, marker: localStorage.getItem("rlcourse marker") ?? "", ...request }),
    signal: AbortSignal.timeout(PATIENCE_MS),
  }).catch(() => {
    throw new Error("The server does not answer.");
  });
  const reply = await response.json().catch(() => null);
  if (response.ok && reply) return reply;
  if (response.status === 403) throw new Error("You are logged out. Reload the page to log in.");
  throw new Error(reply?.message ?? `The server answered with status ${response.status}.`);
}

/** Holds the change to one answer that is not saved yet, and keeps trying to save it. */
class Saver {
  unsaved = JSON.parse(sessionStorage.getItem(UNSAVED));
  problem = "";
  isConflict = false;

  constructor(onReply, onChange) {
    Object.assign(this, { onReply, onChange });
    setInterval(() => this.problem && !this.isConflict && this.flush(), RETRY_MS);
    addEventListener("beforeunload", (event) => this.problem && event.preventDefault());
  }

  /** `about` says which answer, and which version of it the marker saw. */
  change(about, fields) {
    this.keep({ ...about, ...this.unsaved, ...fields });
    this.flush();
  }

  drop() {
    Object.assign(this, { problem: "", isConflict: false });
    this.keep(null);
  }

  /** Resolves to whether everything is saved. */
  flush() {
    this.sending ??= this.send().finally(() => (this.sending = null));
    return this.sending;
  }

  async send() {
    while (this.unsaved) {
      const sent = this.unsaved;
      try {
        const reply = await ask("save", sent);
        this.isConflict = Boolean(reply.conflict);
        if (reply.conflict) throw new Error(reply.conflict);
        this.problem = "";
        if (this.unsaved === sent) this.keep(null);
        this.onReply(reply);
      } catch (error) {
        if (this.unsaved !== sent) continue;
        this.problem = error.message;
        this.onChange();
        return false;
      }
    }
    return true;
  }

  keep(unsaved) {
    this.unsaved = unsaved;
    sessionStorage.setItem(UNSAVED, JSON.stringify(unsaved));
    this.onChange();
  }
}
