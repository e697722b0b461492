// The browser's steps in an LTI exchange. Each page of templates/server/lti/ has the element for one of them.

const CAPABILITIES_MS = 1000;
const REPLY_MS = 5000;
const PREFIXES = ["lti.", "org.imsglobal.lti."];
const platform = parent === window ? opener : parent;

// The platform's reply to one message. It rejects on an error or on silence.
function ask(target, origin, message, patience = REPLY_MS) {
  const id = crypto.getRandomValues(new Uint32Array(4)).join("-");
  return new Promise((resolve, reject) => {
    addEventListener("message", ({ data, origin: sender }) => {
      const isReply = data?.message_id === id && data.subject === `${message.subject}.response`;
      if (isReply && (origin === "*" || sender === origin)) (data.error ? reject : resolve)(data);
    });
    setTimeout(reject, patience);
    target.postMessage({ ...message, message_id: id }, origin);
  });
}

// Uses the platform's storage, which stands in for a cookie where the browser blocks ours.
async function useStorage(page, action, value) {
  const { key, origin, frame } = JSON.parse(page.dataset.storage);
  let offer = { subject: `lti.${action}`, frame };
  if (!frame) {
    const asked = PREFIXES.map((prefix) => ask(platform, "*", { subject: `${prefix}capabilities` }, CAPABILITIES_MS));
    const { supported_messages: offers } = await Promise.any(asked);
    offer = offers.find(({ subject }) => PREFIXES.some((prefix) => subject === prefix + action));
  }
  const target = offer.frame && offer.frame !== "_parent" ? platform.frames[offer.frame] : platform;
  return (await ask(target, origin, { subject: offer.subject, key, value })).value;
}

function hasCookie(value) {
  try {
    return document.cookie.includes(value);
  } catch {
    return false;
  }
}

const steps = {
  async login(page) {
    try {
      if (!hasCookie(page.dataset.proof)) await useStorage(page, "put_data", page.dataset.proof);
      location.replace(page.dataset.destination);
    } catch {
      (parent === window ? document.getElementById("no-cookies") : page).hidden = false;
    }
  },
  async proof(form) {
    form.elements.proof.value = (await useStorage(form, "get_data").catch(() => null)) || "missing";
    form.submit();
  },
  chosen: (form) => form.submit(),
  registered: () => platform?.postMessage({ subject: "org.imsglobal.lti.close" }, "*"),
};

for (const [id, step] of Object.entries(steps)) {
  const page = document.getElementById(id);
  if (page) step(page);
}
