// Searching and filtering memories, and one memory with its lineage.
const SOURCES = grouped(DATA.memories, (memory) => (memory.replaced_by ? [memory.replaced_by] : []));
const RUNS_OF = grouped(
  DATA.runs.filter((run) => run.command !== "recall"),
  (run) => new Set([...run.added, ...run.changes.flatMap(({ before, after }) => [...before, ...after].map(({ id }) => id))]),
);
const ascending = (a, b) => (a > b) - (a < b);
const ORDERS = {
  newest: (a, b) => ascending(b.date ?? "", a.date ?? ""),
  weightiest: (a, b) => b.importance - a.importance,
  mostUsed: (a, b) => (b.refs ?? 0) - (a.refs ?? 0),
  soonest: (a, b) => !a.expires - !b.expires || ascending(a.expires, b.expires),
};
const STATES = { pinned: (memory) => memory.pinned, willExpire: (memory) => memory.expires };
const GLOBAL = " "; // no project has this id
const UNFILTERED = { query: "", kind: "", status: "active", project: "", tag: "", order: "newest", period: null };
let filter = { ...UNFILTERED };

/** Go to the memories that meet `conditions`. */
function browse(conditions) {
  filter = { ...UNFILTERED, ...conditions };
  location.hash = "memories";
}

/** Width, letter case and accents make no difference. The voicing marks of kana do. */
const folded = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").normalize("NFC").toLowerCase();
const searchWords = () => folded(filter.query).split(/\s+/).filter(Boolean);

function searchable(memory) {
  const { id, title, text, summary, source, tags = [], keywords = [] } = memory;
  return (memory.searchable ??= folded([id, title, text, summary, source, ...tags, ...keywords].join("\n")));
}

function matching() {
  const { kind, status, project, tag, period, order } = filter;
  const words = searchWords();
  const hasStatus = STATES[status] ?? ((memory) => !status || memory.status === status);
  const wanted = (memory) =>
    hasStatus(memory) &&
    (!kind || memory.kind === kind) &&
    (!project || (memory.project ?? GLOBAL) === project) &&
    (!tag || memory.tags?.includes(tag)) &&
    (!period || period.members.has(memory)) &&
    words.every((word) => searchable(memory).includes(word));
  return DATA.memories.filter(wanted).reverse().sort(ORDERS[order]);
}

/** `text` with the search's words marked, as far as they can be placed in it. */
function found(name, text) {
  const MOST_MARKS = 200;
  const words = searchWords();
  const plain = words.length ? folded(text) : "";
  if (plain.length !== text.length) return prose(name, text);
  const pattern = new RegExp(words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|"), "g");
  const pieces = [];
  let done = 0;
  for (const { index, 0: word } of plain.matchAll(pattern)) {
    pieces.push(text.slice(done, index), el("mark", {}, text.slice(index, (done = index + word.length))));
    if (pieces.length >= 2 * MOST_MARKS) break;
  }
  return prose(name, text, [...pieces, text.slice(done)]);
}

const badges = (memory) => [memory.pinned && badge("pinned"), memory.status !== "active" && badge(memory.status)];
const hasOwnTitle = ({ title = "", text }) => !text.slice(0, 300).replace(/\s+/g, " ").includes(title.replace(/…$/, ""));
const opening = (memory) => (hasOwnTitle(memory) ? `${memory.title} — ` : "") + memory.text.slice(0, 240);

function memoryRow(memory) {
  const where = [memory.date, memory.project ?? say("global"), ...(memory.tags ?? []).map((tag) => `#${tag}`)];
  const about = prose("span.clip", where.filter(Boolean).join(" · "));
  return [found("div.clip", opening(memory)), el("small.meta", {}, dot(memory.kind), say(memory.kind), about, badges(memory))];
}

/** The latest successor at the top, and under each memory those that it took the place of. */
function lineage(memory) {
  const DEEPEST_INDENT = 6;
  let root = memory;
  for (const passed = new Set([root]); BY_ID.has(root.replaced_by) && !passed.has(BY_ID.get(root.replaced_by)); ) {
    passed.add((root = BY_ID.get(root.replaced_by)));
  }
  const depths = new Map();
  for (const stack = [[root, 0]]; stack.length; ) {
    const [member, depth] = stack.pop();
    if (depths.has(member)) continue;
    depths.set(member, depth);
    for (const source of SOURCES.get(member.id) ?? []) stack.push([source, depth + 1]);
  }
  const lost = root.replaced_by && !BY_ID.has(root.replaced_by);
  if (depths.size === 1 && !lost) return [];
  const relative = ([member, depth]) =>
    el(
      depth ? "a.relative.source" : "a.relative",
      {
        href: href("memories", member.id),
        "aria-current": member === memory,
        style: { marginLeft: `${1.4 * Math.min(depth, DEEPEST_INDENT)}rem` },
      },
      prose("div.clip", opening(member)),
      el("small.meta", {}, dot(member.kind), member.date, badge(member.status), member === memory && say("thisOne")),
    );
  const note = lost && el("p.quiet", {}, say("missing", root.replaced_by));
  return [el("h3", {}, say("lineage")), note, paged("div.lineage", [...depths], relative)];
}

function memoryDetail(memory) {
  const runLine = (run) =>
    el("a", { href: href("runs", run.id) }, el("span", {}, `${run.id} ${run.command}`), el("small", {}, minute(run.time)));
  const runs = RUNS_OF.get(memory.id);
  return [
    el("p.meta", {}, dot(memory.kind), say(memory.kind), el("code", {}, memory.id), badges(memory)),
    hasOwnTitle(memory) && found("h2", memory.title),
    found("p.text", memory.text),
    facts([
      ["date", memory.date],
      ["importance", `${memory.importance} / 10`],
      ["refs", `${memory.refs ?? 0}`],
      ["last_ref", memory.last_ref],
      ["expires", memory.expires && `${memory.expires} (${expiresIn(memory.expires)})`],
      ["judged_by", say(memory.judged_by)],
      ["project", memory.project ?? say("global")],
      ...[["tags", memory.tags?.join(", ")], ["summary", memory.summary], ["source", memory.source]].map(
        ([word, text]) => [word, text && prose("span", text)],
      ),
    ]),
    ...lineage(memory),
    runs && el("h3", {}, say("runs")),
    runs && paged("div.lines", runs, runLine),
  ];
}

function memoriesView() {
  const MOST_CHOICES = 300; // rarer tags are found by searching
  const commonest = (keysOf) =>
    [...grouped(DATA.memories, keysOf)].sort((a, b) => b[1].length - a[1].length).slice(0, MOST_CHOICES).map(([key]) => [key, key]);
  const named = (...words) => words.map((word) => [word, say(word)]);
  const control = (name, node) => {
    node.name = name;
    node.addEventListener("input", () => ((filter[name] = node.value), refresh()));
    return node;
  };
  const select = (name, label, choices) =>
    control(name, el("select", { "aria-label": say(label) }, choices.map(([value, text]) => el("option", { value }, text))));

  const states = named("active", "pinned", "willExpire", "expired", "merged", "superseded", "forgotten");
  const projects = commonest(({ project }) => (project ? [project] : []));
  const search = control("query", el("input", { type: "search", placeholder: say("search"), "aria-label": say("search") }));
  const selects = [
    select("kind", "kind", [["", say("anyKind")], ...named(...KINDS)]),
    select("status", "status", [...states, ["", say("anyStatus")]]),
    select("project", "project", [["", say("anyProject")], [GLOBAL, say("global")], ...projects]),
    select("tag", "tags", [["", say("anyTag")], ...commonest(({ tags }) => tags ?? [])]),
    select("order", "order", named(...Object.keys(ORDERS))),
  ];
  const count = el("span", { role: "status" });
  const clear = el("button.link", { onclick: () => (reset(UNFILTERED), search.focus()) }, say("clear"));
  const nothing = () => el("p.quiet", {}, say(DATA.memories.length ? "noMatch" : "empty"));
  const choose = (memory) => split.show(memory?.id, memory ? memoryDetail(memory) : nothing());
  const list = listBox(say("memories"), 62, memoryRow, choose, (focus) => split.open(focus));
  const tools = el("div.tools", {}, search, el("div.selects", {}, selects), el("small.meta", {}, count, clear));
  const split = splitView("memories", el("div.side", {}, tools, list.node, el("small.keys", {}, say("keys"))), list.node);

  search.addEventListener("keydown", (event) => {
    if (["ArrowDown", "Enter"].includes(event.key) && !event.isComposing) {
      event.preventDefault();
      list.node.focus();
    }
  });

  function refresh(memory) {
    const items = matching();
    const period = filter.period ? ` · ${filter.period.from} – ${filter.period.to}` : "";
    count.textContent = say("matches", items.length, DATA.memories.length) + period;
    clear.hidden = Object.keys(UNFILTERED).every((name) => filter[name] === UNFILTERED[name]);
    list.fill(items, memory);
  }

  function reset(conditions, memory) {
    filter = { ...conditions };
    for (const node of [search, ...selects]) node.value = filter[node.name];
    refresh(memory);
  }

  return {
    node: split.node,
    reveal(id) {
      const memory = BY_ID.get(id);
      const hidden = memory && !matching().includes(memory);
      split.node.classList.remove("open");
      reset(hidden ? { ...UNFILTERED, status: memory.status === "active" ? "active" : "" } : filter, memory);
      if (memory) split.open(false);
    },
  };
}
