// Requests to the server, as the signed-in student.
import { fill, say } from "./dom.js";
import { recall, remember } from "./memory.js";

const given = new URLSearchParams(location.hash.slice(1)).get("token");
if (given) {
  history.replaceState(null, "", location.pathname + location.search);
  remember("token", given);
}
export const token = given ?? recall("token");

// `message` is fit to show. `status` is 0 when the server was not reached.
export class Failure extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }

  get temporary() {
    return this.status === 0 || this.status >= 500;
  }
}

export async function request(method, path, body, { headers, ...options } = {}) {
  let response, content;
  try {
    response = await fetch(`/api/student${path}`, {
      method,
      headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json", ...headers },
      // Half of an emoji, left by a careless paste, is not text that the server could read.
      body: body && JSON.stringify(body, (_, value) => value?.toWellFormed?.() ?? value),
      ...options,
    });
    const isJson = response.headers.get("Content-Type")?.includes("json") && response.status !== 204;
    content = await (isJson ? response.json() : response.text());
  } catch {
    throw new Failure(0, say("offline").textContent);
  }
  if (!response.ok) throw new Failure(response.status, content.detail ?? say("offline").textContent);
  return content;
}

export async function load(path) {
  fill(await request("GET", path));
}
