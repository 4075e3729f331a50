// The data, and the ways to put it on the page. Text only ever becomes text nodes, never markup.
const DATA = JSON.parse(document.getElementById("data").textContent);
const TODAY = DATA.time.slice(0, 10);
const KINDS = ["episode", "knowledge", "decision", "preference"];
const BY_ID = new Map(DATA.memories.map((memory) => [memory.id, memory]));
const DAY_MS = 86_400_000;
const PAGE = 50; // items drawn at a time, so that a run of thousands opens at once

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
  return el(name, { dir: "auto", lang: /[\u3040-\u30ff\u4e00-\u9fff]/.test(text) ? "ja" : null }, pieces);
}

const href = (view, id) => `#${view}/${encodeURIComponent(id)}`;
const dot = (kind) => el("span.dot", { "data-kind": kind, "aria-hidden": true });
const badge = (word) => el("span.badge", { "data-word": word }, say(word));
const minute = (time) => time.slice(0, 16).replace("T", " ");
const dollars = (usd) => `$${usd.toFixed(usd && usd < 0.1 ? 4 : 2)}`;
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const daysUntil = (day) => (Date.parse(day) - Date.parse(TODAY)) / DAY_MS;
const dayAt = (offset) => new Date(Date.parse(TODAY) + offset * DAY_MS).toISOString().slice(0, 10);
const expiresIn = (day) => (day <= TODAY ? say("pastDue") : say("inDays", daysUntil(day)));

function grouped(items, keysOf) {
  const groups = new Map();
  for (const item of items) {
    for (const key of keysOf(item)) (groups.get(key) ?? groups.set(key, []).get(key)).push(item);
  }
  return groups;
}

function facts(pairs) {
  const rows = pairs.filter(([, value]) => value);
  return el("dl.facts", {}, rows.map(([word, value]) => el("div", {}, el("dt", {}, say(word)), el("dd", {}, value))));
}

/** `items`, a page at a time. */
function paged(name, items, draw) {
  let shown = 0;
  const more = el("button.more", { onclick: extend });
  const list = el(name, {}, more);
  function extend() {
    more.before(...items.slice(shown, (shown += PAGE)).map(draw));
    more.textContent = say("more", items.length - shown);
    more.hidden = shown >= items.length;
  }
  extend();
  return list;
}

/** Where an arrow, Home or End key leads from `index` in a list, or null for any other key. */
function stepped(event, index, length, [back, forward]) {
  const steps = { [back]: -1, [forward]: 1, PageUp: -10, PageDown: 10, Home: -length, End: length };
  if (!(event.key in steps) || !length || event.altKey || event.ctrlKey || event.metaKey) return null;
  event.preventDefault();
  return Math.max(0, Math.min(length - 1, index + steps[event.key]));
}

/** A list beside what is chosen in it. A narrow window shows one of the two at a time. */
function splitView(view, side, list) {
  const detail = el("article.detail", { tabindex: -1 });
  const node = el("div.split", {}, side, detail);
  const close = () => {
    node.classList.remove("open");
    list.focus();
  };
  detail.addEventListener("keydown", (event) => event.key === "Escape" && close());
  return {
    node,
    show(id, ...content) {
      detail.replaceChildren(el("button.back", { onclick: close }, say("back")), ...content.flat().filter(Boolean));
      detail.scrollTop = 0;
      if (node.isConnected) history.replaceState(null, "", id ? href(view, id) : `#${view}`);
    },
    open(focus) {
      node.classList.add("open");
      if (focus || !side.offsetParent) detail.focus();
    },
  };
}

/** A list box that draws only the rows in sight, so that its speed does not depend on its length. */
function listBox(label, rowHeight, draw, onChoose, onOpen) {
  const SPARE_ROWS = 8;
  let items = [];
  let chosen = 0;
  const rows = el("div.rows");
  const node = el("div.list", { role: "listbox", tabindex: 0, "aria-label": label, onscroll: paint }, rows);

  function row(index) {
    const item = draw(items[index]);
    const place = { "aria-posinset": index + 1, "aria-setsize": items.length, "aria-selected": index === chosen };
    const style = { top: `${index * rowHeight}px`, height: `${rowHeight}px` };
    const onclick = () => (choose(index), onOpen(false));
    return el("div.row", { role: "option", id: `row-${index}`, ...place, style, onclick }, item);
  }

  function paint() {
    const first = Math.max(0, Math.floor(node.scrollTop / rowHeight) - SPARE_ROWS);
    const count = Math.min(items.length - first, Math.ceil(innerHeight / rowHeight) + 2 * SPARE_ROWS);
    rows.replaceChildren(...Array.from({ length: count }, (_, offset) => row(first + offset)));
  }

  function choose(index) {
    chosen = index;
    const top = index * rowHeight;
    node.scrollTop = Math.min(top, Math.max(node.scrollTop, top + rowHeight - node.clientHeight));
    node.setAttribute("aria-activedescendant", items.length ? `row-${index}` : "");
    paint();
    onChoose(items[index]);
  }

  new ResizeObserver(paint).observe(node);
  node.addEventListener("keydown", (event) => {
    const index = stepped(event, chosen, items.length, ["ArrowUp", "ArrowDown"]);
    if (index !== null) choose(index);
    else if (event.key === "Enter") onOpen(true);
  });
  return {
    node,
    fill(newItems, item) {
      items = newItems;
      rows.style.height = `${items.length * rowHeight}px`;
      choose(Math.max(0, items.indexOf(item)));
    },
  };
}
