// The list of memories, with its search and its filters.
const ascending = (a, b) => (a > b) - (a < b);
const ORDERS = {
  newest: (a, b) => ascending(b.date ?? "", a.date ?? ""),
  weightiest: (a, b) => b.importance - a.importance,
  mostUsed: (a, b) => (b.refs ?? 0) - (a.refs ?? 0),
  mostGiven: (a, b) => timesGiven(b) - timesGiven(a),
  soonest: (a, b) => !a.leaves - !b.leaves || ascending(a.leaves, b.leaves),
};
const activeAnd = (holds) => (memory) => memory.status === "active" && holds(memory);
const STATES = {
  pinned: (memory) => memory.pinned,
  neverGiven: activeAnd((memory) => !timesGiven(memory)),
  onlyBriefed: activeAnd((memory) => GIVEN.get(memory.id)?.every(isBriefing)),
  withTriggers: activeAnd((memory) => memory.triggers),
  muted: activeAnd((memory) => memory.muted),
  finished: activeAnd((memory) => memory.finished),
  willExpire: (memory) => memory.leaves,
};
const UNFILTERED = { query: "", kind: "", status: "active", tag: "", order: "newest", source: "", from: "", to: "" };

/** The conditions that an address must hold. It cannot hold an empty one, so "with the archive" is `any`. */
function addressed(filter) {
  const set = Object.entries(filter).filter(([name, value]) => value !== UNFILTERED[name]);
  return Object.fromEntries(set.map(([name, value]) => [name, name === "status" ? value || "any" : value]));
}

/** Go to the memories that meet `conditions`. */
function browse(conditions) {
  location.hash = href("memories", "", addressed(conditions));
}

function matching({ query, kind, status, tag, source, from, to, order }) {
  const words = searchWords(query);
  const hasStatus = STATES[status] ?? ((memory) => !status || memory.status === status);
  const wanted = (memory) =>
    hasStatus(memory) &&
    (!kind || memory.kind === kind) &&
    inProject(memory) &&
    (!tag || memory.tags?.includes(tag)) &&
    (!source || memory.followed_source === source) &&
    (!from || [addedOn(memory), leavesOn(memory)].some((day) => from <= day && day <= to)) &&
    termsIn(memory, words);
  const memories = DATA.memories.filter(wanted).reverse().sort(ORDERS[order]);
  if (!words.length || order !== UNFILTERED.order) return memories;
  const scores = new Map(memories.map((memory) => [memory, headMatch(memory, words)]));
  return memories.sort((a, b) => scores.get(b) - scores.get(a));
}

function memoriesView() {
  const MOST_CHOICES = 300; // rarer tags are found by searching
  let filter, words, unknown; // `unknown` is an id in the address that no memory has
  let visitor; // a memory of another project, or a global one, that a link has led to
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

  const states = named("active", ...Object.keys(STATES), "expired", "merged", "promoted", "shortened", "superseded", "forgotten");
  const search = control("query", el("input", { type: "search", placeholder: say("search"), "aria-label": say("search") }));
  const selects = [
    select("kind", "kind", [["", say("anyKind")], ...named(...KINDS)]),
    select("status", "status", [...states, ["", say("anyStatus")]]),
    select("tag", "tags", [["", say("anyTag")], ...commonest(({ tags }) => tags ?? [])]),
    select("order", "order", named(...Object.keys(ORDERS))),
  ];
  const count = el("span.clip", { role: "status" });
  const clear = el("button.link", { onclick: () => refilter({}, search) }, say("clear"));
  const archived = el("button.link", { onclick: () => refilter({ ...filter, status: "" }, list.node) });
  const none = el("div.none");
  const terms = (memory) => termsIn(memory, words) ?? [];
  const row = (memory) => memoryRow(memory, terms(memory), filter.status === "willExpire" || filter.order === "soonest");
  const choose = (memory = visitor) =>
    memory ? split.show(memory.id, memoryDetail(memory, terms(memory), addressed(filter))) : split.show(unknown, nothing());
  const list = listBox(say("memories"), 78, row, choose, (focus) => split.open(focus));
  const tools = el("div.tools", {}, search, el("div.selects", {}, selects), el("small.meta", {}, count, archived, clear));
  const side = el("div.side", {}, tools, none, list.node, el("small.keys", {}, say("keys")));
  const split = splitView("memories", side, list.node, () => addressed(filter));

  search.addEventListener("keydown", (event) => {
    if (["ArrowDown", "Enter"].includes(event.key) && !event.isComposing) {
      event.preventDefault();
      list.node.focus();
    }
  });

  function nothing() {
    if (unknown) return el("p.quiet", {}, say("unknownMemory", unknown));
    if (!DATA.memories.length) return el("p.quiet", {}, say("empty"));
    return el("p.quiet", {}, say(archived.hidden ? "noMatch" : "onlyArchived"));
  }

  /** For a button that is gone once pressed, and so must hand the focus on. */
  function refilter(conditions, focused) {
    setFilter(conditions);
    refresh();
    focused.focus();
  }

  function refresh(memory, missing) {
    words = searchWords(filter.query);
    unknown = missing;
    visitor = memory && !inProject(memory) ? memory : undefined;
    const items = matching(filter);
    const inArchive = filter.status === "active" && words.length ? matching({ ...filter, status: "" }).length - items.length : 0;
    const narrowed = [filter.from && `${filter.from} – ${filter.to}`, filter.source, filter.status === "neverGiven" && logNote()];
    count.textContent = [say("matches", items.length, projectMemories().length), ...narrowed].filter(Boolean).join(" · ");
    archived.textContent = say("archivedMatches", inArchive);
    archived.hidden = !inArchive;
    clear.hidden = !Object.keys(addressed(filter)).length;
    none.replaceChildren(items.length ? "" : nothing());
    list.fill(items, memory, unknown || visitor);
  }

  /** An address may name a choice that its menu lacks. A rare tag is added to it. */
  function setFilter(conditions) {
    filter = Object.fromEntries(Object.entries(UNFILTERED).map(([name, usual]) => [name, conditions[name] ?? usual]));
    if (filter.status === "any") filter.status = "";
    for (const node of [search, ...selects]) {
      const [name, value] = [node.name, filter[node.name]];
      if (node.options && ![...node.options].some((option) => option.value === value)) {
        if (name === "tag") node.append(el("option", { value }, value));
        else filter[name] = UNFILTERED[name];
      }
      node.value = filter[name];
    }
  }

  return {
    node: split.node,
    address: () => href("memories", "", addressed(filter)),
    reveal(id, conditions) {
      const memory = BY_ID.get(id || conditions.row);
      setFilter(conditions);
      // A link may lead to a memory that the filters hide. They are then widened no more than it takes.
      const wider = [filter, { ...filter, status: "" }, UNFILTERED, { ...UNFILTERED, status: "" }];
      if (id && memory && inProject(memory)) setFilter(wider.find((each) => matching(each).includes(memory)));
      split.node.classList.toggle("open", Boolean(id));
      refresh(memory, !memory && DATA.memories.length ? id : "");
    },
  };
}
