// The data, and the ways to put it on the page. Text only ever becomes text nodes, never markup.
const DATA = JSON.parse(document.getElementById("data").textContent);
const TODAY = DATA.time.slice(0, 10);
const KINDS = ["episode", "knowledge", "decision", "preference"];
const BY_ID = new Map(DATA.memories.map((memory) => [memory.id, memory]));
const projectMemories = () => DATA.memories.filter(inProject);
const idInProject = (id) => BY_ID.has(id) && inProject(BY_ID.get(id));
const PROJECT_NAMES = new Map(DATA.project_names);
const DAY_MS = 86_400_000;
const JAPANESE = /[\u3040-\u30ff\u4e00-\u9fff]/;

/** An element from "tag.class.class". Attributes that start with "on" are listeners. */
function el(name, attributes = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) node.addEventListener(key.slice(2), value);
    else if (key === "style") Object.assign(node.style, value);
    else if (value != null) node.setAttribute(key, value);
  }
  for (const child of children.flat(2)) if (child) node.append(child);
  return node;
}

/** A user's text. Japanese is marked as such, or a browser may draw its kanji in their Chinese forms. */
function prose(name, text, pieces = [text]) {
  return el(name, { dir: "auto", lang: JAPANESE.test(text) ? "ja" : null }, pieces);
}

const dot = (kind) => el("span.dot", { "data-kind": kind, "aria-hidden": true });
const badge = (word) => el("span.badge", { "data-word": word }, say(word));
const minute = (time) => time.slice(0, 16).replace("T", " ");
const dollars = (usd) => `$${usd.toFixed(usd && usd < 0.1 ? 4 : 2)}`;
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const daysUntil = (day) => (Date.parse(day) - Date.parse(TODAY)) / DAY_MS;
const dayAt = (offset) => new Date(Date.parse(TODAY) + offset * DAY_MS).toISOString().slice(0, 10);
const expiresIn = (day) => (day <= TODAY ? say("pastDue") : say("inDays", daysUntil(day)));
const projectName = (id) => (id ? (PROJECT_NAMES.get(id) ?? id) : say("global"));

function grouped(items, keysOf) {
  const groups = new Map();
  for (const item of items) {
    for (const key of keysOf(item)) (groups.get(key) ?? groups.set(key, []).get(key)).push(item);
  }
  return groups;
}

/** Buttons of which one is pressed. `choices` are [value, label]. */
function switches(label, choices, chosen, onChoose) {
  const press = (value) => buttons.forEach((button) => button.setAttribute("aria-pressed", button.value === value));
  const buttons = choices.map(([value, text]) => el("button", { value, onclick: () => (press(value), onChoose(value)) }, text));
  press(chosen);
  return el("div.switch", { role: "group", "aria-label": label }, buttons);
}

function facts(pairs) {
  const rows = pairs.filter(([, value]) => value);
  return el("dl.facts", {}, rows.map(([word, value]) => el("div", {}, el("dt", {}, say(word)), el("dd", {}, value))));
}

/** Where an arrow, Home or End key leads from `index` in a list, or null for any other key. */
function stepped(event, index, length, [back, forward]) {
  const steps = { [back]: -1, [forward]: 1, PageUp: -10, PageDown: 10, Home: -length, End: length };
  if (!(event.key in steps) || !length || event.altKey || event.ctrlKey || event.metaKey) return null;
  event.preventDefault();
  return Math.max(0, Math.min(length - 1, index + steps[event.key]));
}
