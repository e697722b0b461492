// An exercise's page: running, submitting, and putting each piece of feedback by its question.
import { say } from "./dom.js";
import { Draft } from "./draft.js";
import { highlight } from "./editor.js";
import { feedback, figure, Question } from "./question.js";
import { load, request } from "./server.js";

const RETRY_SECONDS = [1, 2, 4];

export async function openExercise(id) {
  const path = `/exercises/${encodeURIComponent(id)}`;
  const [saved] = await Promise.all([request("GET", `${path}/draft`), load(`${path}/page`)]);
  document.querySelectorAll(".prose code.language-python").forEach(highlight);
  const exercise = new Exercise(path, saved.answers);
  exercise.showProgress();
  if (saved.last) exercise.showLast(saved.last);
}

class Exercise {
  #busy = false;
  #unanswered = null; // A submission that got no reply, and may have been stored.

  constructor(path, saved) {
    this.path = path;
    this.draft = new Draft(`${path}/draft`, document.querySelector("[data-student]").dataset.student, saved);
    const actions = {
      run: (question) => this.#work(question, "running", () => this.#run(question)),
      submit: (question) => this.#work(question, "checking", () => this.#submit(question)),
    };
    this.questions = [...document.querySelectorAll(".question")].map((each) => new Question(each, this.draft, actions));
    this.coded = this.questions.filter((question) => !question.written);
  }

  showProgress() {
    const alone = new URLSearchParams(location.search).has("alone");
    load(`${this.path}/progress?alone=${alone}`).catch(console.warn);
  }

  async showLast(reply) {
    const { result } = await this.#verdict(reply);
    if (this.submitted) return;
    this.#showResult(result, null);
    this.questions.forEach((question) => question.markAsEarlier());
  }

  async #work(question, activity, job) {
    if (this.#busy) return;
    this.#setBusy(true);
    this.draft.save();
    question.showActivity(activity);
    if (question.find(".verdict .error")) question.showVerdict(null);
    try {
      question.showActivity(await job());
    } catch (failure) {
      question.showActivity(null);
      question.showVerdict(feedback("refused", failure.message));
    } finally {
      this.#setBusy(false);
    }
  }

  // A button that is really disabled would drop the keyboard's focus.
  #setBusy(busy) {
    this.#busy = busy;
    for (const button of document.querySelectorAll("[data-do=run], [data-do=submit]")) {
      button.setAttribute("aria-disabled", busy);
    }
  }

  // Questions share their variables, so the earlier ones run first.
  async #run(question) {
    const place = this.coded.indexOf(question) + 1;
    const answers = answersOf(this.coded.slice(0, place));
    const { outputs, error, location } = await request("POST", `${this.path}/run`, { answers });
    this.coded.forEach((each) => each.box.mark(null));
    const box = error && feedback("error", error);
    if (box) this.#pointTo(location, question, box);
    question.showOutput(outputs.filter(({ cell }) => (cell ?? place) === place), box);
    return error ? "stopped" : "ran";
  }

  async #submit(question) {
    const answers = answersOf(this.questions);
    const work = JSON.stringify(answers);
    if (this.#unanswered?.work !== work) {
      this.#unanswered = { work, key: crypto.getRandomValues(new Uint32Array(4)).join("-") };
    }
    const headers = { "Idempotency-Key": this.#unanswered.key };
    const reply = await persistently(() => request("POST", `${this.path}/submit`, { answers }, { headers }));
    this.submitted = true;
    if (reply.state === "queued") question.showActivity("queued");
    const { result } = await this.#verdict(reply);
    this.#unanswered = null;
    this.#showResult(result, question);
    this.questions.filter((each) => each.box.text !== answers[each.id]).forEach((each) => each.markAsEarlier());
    question.find(".verdict").scrollIntoView({ block: "nearest" });
    this.showProgress();
  }

  async #verdict(reply) {
    while (reply.state === "queued") {
      await sleep(0.5);
      reply = await persistently(() => request("GET", `/attempts/${reply.id}`));
    }
    return reply;
  }

  // Every question is graded, but one that the student has not reached yet is not called wrong.
  #showResult(result, asked) {
    this.coded.forEach((each) => each.box.mark(null));
    for (const question of this.questions) {
      const verdict = result.questions.find(({ id }) => id === question.id);
      const announce = question === asked;
      const box = verdict && (announce || question.touched) ? verdictBox(verdict, announce ? result.notes : []) : null;
      if (box) this.#pointTo(verdict.location, question, box);
      question.showVerdict(box, { announce });
    }
  }

  // The line may be in an earlier question's box. It is not marked if it has been edited since.
  #pointTo(location, question, box) {
    if (!location) return;
    const owner = this.coded[location.cell - 1] ?? question;
    const editor = owner.box;
    if (!editor.text.split("\n")[location.line - 1]?.includes(location.text.trim().slice(0, 40))) return;
    editor.mark(location.line);
    const button = say(owner === question ? "place" : "place-above").firstElementChild;
    button.querySelector("[data-line]").append(location.line);
    button.querySelector("[data-question]")?.append(this.questions.indexOf(owner) + 1);
    button.addEventListener("click", () => editor.focus(location.line));
    box.append(button);
  }
}

function verdictBox({ status, diagnosis, score, message, figure: png }, notes) {
  const kind = diagnosis === "manual" ? "manual" : status === "failed" && score > 0 ? "partly" : status;
  const box = feedback(kind, message, ...notes);
  if (png) box.append(figure(png));
  return box;
}

function answersOf(questions) {
  return Object.fromEntries(questions.map(({ id, box }) => [id, box.text]));
}

function sleep(seconds) {
  return new Promise((wake) => setTimeout(wake, 1000 * seconds));
}

async function persistently(send) {
  for (const seconds of RETRY_SECONDS) {
    try {
      return await send();
    } catch (failure) {
      if (!failure.temporary) throw failure;
      await sleep(seconds);
    }
  }
  return send();
}
