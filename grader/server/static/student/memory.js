// What this tab remembers across a reload. Nothing outlives the tab, because school computers are shared.
// A frame may be denied sessionStorage along with its cookies; then the page's own history entry serves.

export const hasStorage = (() => {
  try {
    sessionStorage.setItem("probe", "");
    return true;
  } catch {
    return false;
  }
})();

export function recall(name) {
  return hasStorage ? JSON.parse(sessionStorage.getItem(name)) : (history.state?.[name] ?? null);
}

export function remember(name, value) {
  try {
    if (hasStorage) sessionStorage.setItem(name, JSON.stringify(value));
    else history.replaceState({ ...history.state, [name]: value }, "");
  } catch (error) {
    console.warn(error); // It is full, or Safari finds the changes too frequent. Drafts still go to the server.
  }
}

// The address that carries the sign-in to another of our pages.
export function signedIn(path, token) {
  return hasStorage ? path : `${path}#token=${token}`;
}
