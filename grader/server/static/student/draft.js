// Keeps the student's typing on the server. Until it has arrived there, the tab remembers it too.
import { prose, say } from "./dom.js";
import { recall, remember } from "./memory.js";
import { request } from "./server.js";

const PAUSE_MS = 800;
const RETRY_MS = 4000;
const KEEPALIVE_BYTES = 60000; // A browser sends no more than this from a page that is closing.

export class Draft {
  #timer = null;
  #saving = Promise.resolve();

  constructor(path, student, saved) {
    this.path = path;
    this.key = `unsaved ${student} ${path}`;
    const unsaved = recall(this.key);
    this.answers = new Map(Object.entries(unsaved ?? saved));
    this.edits = unsaved ? 1 : 0;
    this.savedEdits = 0;
    this.save();
    document.addEventListener("visibilitychange", () => this.save());
    addEventListener("pagehide", () => this.save());
    addEventListener("beforeunload", (event) => this.failed && event.preventDefault());
  }

  // An untouched question is left out, so that it follows the instructor's corrections to its starter code.
  set(question, text, starter) {
    if (text === starter) this.answers.delete(question);
    else this.answers.set(question, text);
    this.edits += 1;
    remember(this.key, Object.fromEntries(this.answers));
    this.#timer ??= setTimeout(() => this.save(), PAUSE_MS);
  }

  // One request at a time, so that an older draft cannot overtake a newer one.
  save() {
    clearTimeout(this.#timer);
    this.#timer = null;
    this.#saving = this.#saving.then(() => this.edits > this.savedEdits && this.#send());
  }

  async #send() {
    const edits = this.edits;
    const body = { answers: Object.fromEntries(this.answers) };
    const warning = document.getElementById("unsaved");
    try {
      await request("PUT", this.path, body, { keepalive: new Blob([JSON.stringify(body)]).size < KEEPALIVE_BYTES });
      this.savedEdits = edits;
      if (edits === this.edits) remember(this.key, null);
      this.failed = false;
      warning.replaceChildren();
    } catch (failure) {
      if (!this.failed) warning.replaceChildren(say("not-saved"), ...(failure.temporary ? [] : prose(failure.message)));
      this.failed = true;
      this.#timer ??= setTimeout(() => this.save(), RETRY_MS);
    }
  }
}
