// The instructor's pages work without this. It adds local times, confirmations and live updates.

const REFRESH_MILLISECONDS = 5000;

function localiseTimes(root) {
  for (const time of root.querySelectorAll("time[data-seconds]")) {
    time.textContent = new Date(time.dataset.seconds * 1000).toLocaleString([], {dateStyle: "medium", timeStyle: "short"});
  }
}

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

// Replacing what someone is selecting or tabbing through would lose their place.
function inUse(region) {
  return region.querySelector(":focus-visible") || !getSelection().isCollapsed;
}

async function keepFresh(region, pause) {
  let shown = null;
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, REFRESH_MILLISECONDS));
    if (document.hidden || pause.checked || inUse(region)) continue;
    const reply = await fetch(location.href).catch(() => null);
    const html = reply?.ok ? await reply.text() : "";
    const fresh = new DOMParser().parseFromString(html, "text/html").getElementById("live");
    document.getElementById("stale").hidden = Boolean(fresh);
    if (!fresh || html === shown) continue;
    shown = html;
    const label = (details) => details.id || details.querySelector("summary").textContent.replace(/\d+/g, "");
    const open = new Set([...region.querySelectorAll("details[open]")].map(label));
    for (const details of fresh.querySelectorAll("details")) details.open ||= open.has(label(details));
    localiseTimes(fresh);
    region.replaceChildren(...fresh.childNodes);
  }
}

localiseTimes(document);
const live = document.getElementById("live");
if (live) keepFresh(live, document.getElementById("pause"));
