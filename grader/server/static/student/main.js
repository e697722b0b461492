import { prose, say } from "./dom.js";
import { hasStorage, remember, signedIn } from "./memory.js";
import { Failure, load, request, token } from "./server.js";

const page = document.getElementById("page");

async function openCourse() {
  await load("/page");
  const notebook = document.getElementById("notebook");
  notebook.addEventListener("focusin", ({ target }) => target.select?.());
  notebook.addEventListener("toggle", async () => {
    if (!notebook.open) return;
    try {
      const access = await request("POST", "/notebook-token");
      document.getElementById("notebook-url").value = access.url;
      document.getElementById("notebook-token").value = access.token;
    } catch (failure) {
      notebook.querySelector("[role=alert]").replaceChildren(...prose(failure.message));
    }
  });
}

document.addEventListener("click", (event) => {
  if (event.target.closest("[data-sign-out]")) {
    remember("token", null);
    location.replace("/");
  }
  const link = event.target.closest("a[href^='/']:not([target])");
  if (link && token && !hasStorage) {
    event.preventDefault();
    location.assign(signedIn(link.pathname, token));
  }
});
// The Back button can bring a page back just as it was, for someone who has since signed out.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
addEventListener("hashchange", () => location.hash.startsWith("#token=") && location.reload());

if (parent !== window) {
  document.body.classList.add("framed");
  // An LMS that understands this grows its frame to fit, so that there is one scroll bar and not two.
  const fit = () => parent.postMessage({ subject: "lti.frameResize", height: document.body.offsetHeight + 8 }, "*");
  new ResizeObserver(fit).observe(document.body);
}

try {
  if (!token) throw new Failure(401);
  if (page.dataset.exercise) await (await import("./exercise.js")).openExercise(page.dataset.exercise);
  else await openCourse();
  document.title = page.querySelector("h1").textContent;
} catch (failure) {
  page.replaceChildren(say(failure.status === 401 ? "signed-out" : "not-loaded"));
  page.querySelector("[role=alert]")?.append(...prose(failure.message));
}
