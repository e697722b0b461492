// One question on the page: its answer box, its buttons, and what is said about it.
import { element, prose, say } from "./dom.js";
import { CodeBox, WrittenBox } from "./editor.js";

export class Question {
  constructor(section, draft, { run, submit }) {
    this.find = (selector) => section.querySelector(selector);
    this.id = section.dataset.id;
    this.starter = section.dataset.starter.replace(/\r\n?/g, "\n");
    this.written = !this.find(".editor");

    const onChange = () => {
      draft.set(this.id, this.box.text, this.starter);
      this.#offerUndo(false);
      this.markAsEarlier();
    };
    const Box = this.written ? WrittenBox : CodeBox;
    const text = draft.answers.get(this.id) ?? this.starter;
    this.box = new Box(this.find(".editor, .written"), text, { onChange, onRun: () => run(this) });

    const actions = { run, submit, reset: () => this.#reset(), undo: () => this.#undoReset() };
    for (const button of section.querySelectorAll("[data-do]")) {
      button.addEventListener("click", () => actions[button.dataset.do](this));
    }
  }

  get touched() {
    return this.box.text.trim() !== this.starter.trim();
  }

  // Browsers block confirm() in another site's frame, so a reset asks nothing and can be undone.
  #reset() {
    if (this.box.text === this.starter) return;
    this.beforeReset = this.box.text;
    this.box.text = this.starter;
    this.find(".output").hidden = true;
    this.#offerUndo(true);
    this.find("[data-do=undo]").focus();
  }

  #undoReset() {
    this.box.text = this.beforeReset;
    this.find("[data-do=reset]").focus();
  }

  #offerUndo(offered) {
    this.find("[data-do=undo]").hidden = !offered;
    this.find("[data-do=reset]").hidden = offered;
  }

  // How a run ended is said to screen readers alone: others can see the output.
  showActivity(templateId) {
    this.find(".activity").classList.toggle("finished", ["ran", "stopped"].includes(templateId));
    this.find(".activity").replaceChildren(templateId ? say(templateId) : "");
  }

  showVerdict(box, { announce = true } = {}) {
    this.find(".verdict").setAttribute("aria-live", announce ? "polite" : "off");
    this.find(".verdict").replaceChildren(box ?? "");
  }

  markAsEarlier() {
    const box = this.find(".verdict .feedback:not(.error)");
    if (!box || box.querySelector(".earlier")) return;
    this.find(".verdict").setAttribute("aria-live", "off");
    box.querySelector(".place")?.remove();
    box.append(say("earlier"));
  }

  showOutput(outputs, errorBox) {
    const shown = [...(errorBox ? [errorBox] : []), ...outputs.map(outputElement)];
    this.find(".output").replaceChildren(...(shown.length ? shown : [say("no-output")]));
    this.find(".output").hidden = false;
  }
}

export function figure(png) {
  return Object.assign(say("figure").firstElementChild, { src: `data:image/png;base64,${png}` });
}

export function feedback(templateId, ...messages) {
  const box = say(templateId).firstElementChild;
  box.append(...messages.flatMap(prose));
  return box;
}

function outputElement({ kind, text, rows }) {
  if (kind === "text") return element("pre", text);
  if (kind === "figure") return figure(text);
  const row = (tag, cells) => element("tr", ...cells.map((cell) => element(cell ? tag : "td", cell)));
  const [header = [], ...body] = rows;
  const lines = body.map((cells) => row("td", cells));
  return element("table", element("caption", text), element("thead", row("th", header)), element("tbody", ...lines));
}
