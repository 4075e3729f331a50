// The address after # says what is shown, as view/id?name=value, so that Back, reloading and bookmarks work.
const GLOBAL = " "; // no project has this id
let project = ""; // that every view is narrowed to. Each address holds it, so that no link loses it.

/** Whether a memory, or anything else that has a project, is to be shown. */
const inProject = (item) => !project || (item.project ?? GLOBAL) === project;

function href(view, id, conditions = {}) {
  const given = new URLSearchParams(Object.entries({ project, ...conditions }).filter(([, value]) => value));
  return `#${view}${id ? `/${encodeURIComponent(id)}` : ""}${given.size ? `?${given}` : ""}`;
}

function readAddress() {
  const [, view, id = "", conditions] = location.hash.match(/^#?([^/?]*)(?:\/([^?]*))?(.*)$/);
  return {
    view,
    id: new URLSearchParams(`id=${id}`).get("id"), // unlike decodeURIComponent, this takes any address
    conditions: Object.fromEntries(new URLSearchParams(conditions)),
  };
}

/** Amend the present entry of the browser's history. Safari throws if this is done too often, as by a held key. */
function amendAddress(address) {
  try {
    if (address !== location.hash) history.replaceState(history.state, "", address);
  } catch (error) {
    if (error.name !== "SecurityError") throw error;
  }
}

/** The theme and the language belong to the reader, not to an address. A browser may deny a file its storage. */
function preference(name, value) {
  try {
    if (value) localStorage.setItem(`exomemory.${name}`, value);
    return localStorage.getItem(`exomemory.${name}`);
  } catch {
    return null;
  }
}
