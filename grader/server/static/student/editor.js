// The two kinds of answer box, for code and for words. Each has a `text` to read and to set.
import * as cm from "./codemirror.js";
import { element } from "./dom.js";

const markAt = cm.StateEffect.define();
const markedLine = cm.StateField.define({
  create: () => cm.Decoration.none,
  update(marks, change) {
    const effect = change.effects.find((each) => each.is(markAt));
    if (!effect) return change.docChanged ? cm.Decoration.none : marks;
    return cm.Decoration.set(effect.value === null ? [] : cm.Decoration.line({ class: "marked" }).range(effect.value));
  },
  provide: (field) => cm.EditorView.decorations.from(field),
});

export class CodeBox {
  constructor(parent, text, { onChange, onRun }) {
    // Tab indents only once the student has clicked or typed here, so someone who is tabbing by is never caught.
    let typing = false;
    const indent = (command) => (view) => typing && command(view);
    const run = () => (onRun(), true);
    const keys = [
      { key: "Shift-Enter", run },
      { key: "Mod-Enter", run },
      { key: "Escape", run: () => !(typing = false) },
      { key: "Tab", run: indent(cm.indentWithTab.run), shift: indent(cm.indentWithTab.shift) },
    ];
    const extensions = [
      cm.pythonLanguage,
      cm.syntaxHighlighting(cm.classHighlighter),
      cm.indentUnit.of("    "),
      cm.indentOnInput(),
      cm.bracketMatching(),
      cm.lineNumbers(),
      cm.history(),
      cm.EditorView.lineWrapping,
      cm.EditorView.cspNonce.of(document.querySelector("script[nonce]").nonce),
      cm.keymap.of([...keys, ...cm.defaultKeymap, ...cm.historyKeymap]),
      cm.EditorView.contentAttributes.of({ "aria-label": parent.dataset.label, "aria-describedby": "keys" }),
      cm.EditorView.domEventObservers({ mousedown: () => (typing = true), blur: () => (typing = false) }),
      cm.EditorView.updateListener.of((update) => {
        if (update.view.hasFocus && (update.docChanged || update.transactions.some((t) => t.isUserEvent("select")))) {
          typing = true;
        }
        if (update.docChanged) onChange();
      }),
      markedLine,
    ];
    this.view = new cm.EditorView({ parent, doc: text, selection: { anchor: text.length }, extensions });
  }

  get text() {
    return this.view.state.doc.toString();
  }

  set text(insert) {
    this.view.dispatch({ changes: { from: 0, to: this.view.state.doc.length, insert } });
  }

  mark(number) {
    this.view.dispatch({ effects: markAt.of(number === null ? null : this.#line(number).from) });
  }

  focus(number) {
    this.view.dispatch({ selection: { anchor: this.#line(number).to }, scrollIntoView: true });
    this.view.focus();
  }

  #line(number) {
    const { doc } = this.view.state;
    return doc.line(Math.max(1, Math.min(number, doc.lines)));
  }
}

export class WrittenBox {
  constructor(area, text, { onChange }) {
    this.area = area;
    area.value = text;
    area.addEventListener("input", onChange);
  }

  get text() {
    return this.area.value;
  }

  set text(value) {
    this.area.value = value;
    this.area.dispatchEvent(new Event("input"));
  }
}

// Colours a block of Python in the prompt as the editor would.
export function highlight(block) {
  const source = block.textContent;
  const put = (text, className) => block.append(Object.assign(element("span", text), { className }));
  block.replaceChildren();
  cm.highlightCode(source, cm.pythonLanguage.parser.parse(source), cm.classHighlighter, put, () => block.append("\n"));
}
