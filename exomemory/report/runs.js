// Each run, and the proposals that wait, as before and after.
const COMPARED = ["kind", "status", "importance", "title", "tags", "project", "pinned", "muted", "finished", "triggers", "refs", "date", "expires", "summary"];
const content = (memory) => (hasOwnTitle(memory) ? `${memory.title}\n${memory.text}` : memory.text);

/** A note `inFile` is no memory of the store, even if one that was imported from it has its id. */
function card(memory, pieces, inFile) {
  const id = el("code", {}, memory.id);
  const name = BY_ID.has(memory.id) && !inFile ? el("a", { href: href("memories", memory.id) }, id) : id;
  const about = el("small.meta", {}, dot(memory.kind), name, memory.date);
  return el("div.card", {}, prose("p.text", content(memory), pieces), about);
}

function changedFields(old, now) {
  const shown = (memory, name) => {
    if (name === "kind" || name === "status") return say(memory[name]);
    if (name === "project") return projectName(memory.project);
    if (["pinned", "muted", "finished"].includes(name)) return say(memory[name] ? "yes" : "no");
    if (name === "triggers") return memory.triggers?.join(" / ") ?? "–";
    return `${memory[name] ?? (name === "refs" ? 0 : "–")}`;
  };
  const changed = COMPARED.filter((name) => shown(old, name) !== shown(now, name));
  const field = (name) => [name, [prose("del", shown(old, name)), " → ", prose("ins", shown(now, name))]];
  return changed.length > 0 && facts(changed.map(field));
}

/** What can be done about a change: a proposal is decided, and what was archived and still is can come back. */
function changeCommands(change) {
  if (DATA.proposals.includes(change)) return proposalCommands(change);
  const now = ["expire", "forget"].includes(change.op) && BY_ID.get(change.before[0]?.id);
  return now && now.status !== "active" && memoryCommands(now);
}

function changeView(change) {
  const { id, op, reason, judged_by: by, before: sources, after, path } = change;
  const results = after.filter((memory) => memory.status === "active");
  // The newer memory is among a replacement's sources, and would hide what it changed.
  const before = op === "supersede" ? sources.filter((old) => !results.some((now) => now.id === old.id && now.text === old.text)) : sources;
  const diff = before.length > 0 && results.length === 1 && compare(before.map(content), content(results[0]));
  const side = (word, ...cards) => el(`div.${word}`, {}, el("h4", {}, say(word)), cards);
  const earlier = (memory) => sources.find((old) => old.id === memory.id);
  const result = (memory) => [card(memory, diff?.after, path), earlier(memory) && changedFields(earlier(memory), memory)];
  const sides = el(
    "div.sides",
    {},
    before.length > 0 && side("before", paged("div", [...before.keys()], (at) => card(before[at], diff?.before?.[at], path))),
    side("after", ...(results.length ? results.map(result) : [el("p.quiet", {}, say(after.length && !path ? "toArchive" : "gone"))])),
  );
  const judge = el("small", {}, say("by", say(by)), " · ", el("code", {}, id));
  const header = el("header", {}, badge(op), prose("span.reason", inLanguage(reason)), judge, path && prose("code.path", path));
  return el("section.change", {}, header, before.length + after.length > 0 && sides, changeCommands(change));
}

/** A memory as `run` added it. Only a change made by hand, or in a run since dropped, leaves no record of that. */
function additionView(run, id) {
  const now = BY_ID.get(id);
  const then = Object.hasOwn(run.as_added, id) ? run.as_added[id] : now;
  const link = el("a", { href: href("memories", id) }, say("seeNow"));
  const view = (...note) => el("div.change.after", {}, el("h4", {}, say("add")), then && card(then), el("small", {}, note));
  if (!now) return view(say("missing", id));
  if (!then) return view(say("notOnRecord", id), link);
  return content(then) === content(now) ? view() : view(say("editedSince"), link);
}

const counted = (run) => Object.entries(run.counts).map(([op, number]) => [op, `${say(op)} ${number.toLocaleString("en")}`]);
const tally = (run) => counted(run).map(([, text]) => text).join(" · ");
const fileName = ({ path }) => path.split(/[\\/]/).at(-1);
const runName = (run) => (run.time ? `${run.id} ${run.command}` : say("proposals"));
const runBadges = (run) => [run.undone && badge("undone"), run.undoes && el("span.badge", {}, say("undoes", run.undoes))];

function runRow(run) {
  const when = run.time && el("small", {}, minute(run.time));
  const about = [...new Set(run.files.map(fileName)), tally(run)].filter(Boolean).join(" · ");
  return [el("div.meta", {}, el("b.clip", {}, runName(run)), when), el("small.meta", {}, prose("span.clip", about), runBadges(run))];
}

/** A proposal about a file has the file's project. */
const changeInProject = (change) => !project || (change.path ? inProject(change) : [...change.before, ...change.after].some(inProject));

/** The part of `run` that concerns the chosen project, if any does. `hidden` counts the rest. */
function partInProject(run) {
  if (!project || run.files.some(inProject)) return run;
  const changes = run.changes.filter((change) => !change.path && changeInProject(change));
  const added = run.added.filter(idInProject);
  const counts = countsOf([...added.map(() => ({ op: "add" })), ...changes]);
  const hidden = run.changes.length + run.added.length - changes.length - added.length;
  return changes.length + added.length > 0 && { ...run, changes, added, counts, hidden };
}

const countsOf = (changes) => Object.fromEntries([...grouped(changes, ({ op }) => [op])].map(([op, some]) => [op, some.length]));

/** A run's changes and then its additions, those of type `op` only if one is given. */
function entriesOf(run, op) {
  const additions = run.added.map((id) => ({ op: "add", added: id, before: [], after: [{ id }] }));
  return [...run.changes, ...additions].filter((entry) => !op || entry.op === op);
}

/** `place` is {op, at}: the type that is shown, and the entry to start from. `onFilter` is given another type. */
function runDetail(run, place, onFilter) {
  const draw = (entry) => (entry.added ? additionView(run, entry.added) : changeView(entry));
  const holder = el("div.entries", {}, paged("div", entriesOf(run, place.op), draw, place.at));
  const types = counted(run);
  const filter = (op) => (holder.replaceChildren(paged("div", entriesOf(run, op), draw)), onFilter(op));
  return [
    el("p.meta", {}, run.time && minute(run.time), runBadges(run)),
    el("h2", {}, runName(run)),
    run.time && run.files.length > 0 && el("h3", {}, say("changedFiles")),
    run.time && run.files.length > 0 && paged("div.files", run.files, ({ path }) => prose("code.path", path)),
    !run.undone && commandList(run.time ? command("to_undo", "undo", run.id) : command("to_review", "review")),
    !run.undone && el("small.hint", {}, say("copyHint")),
    run.hidden > 0 && el("small.hint", {}, say("outsideProject", run.hidden)),
    types.length > 1 && switches(say("type"), [["", say("anyType")], ...types], place.op, filter),
    holder,
    !tally(run) && el("p.quiet", {}, say("filesOnly")),
  ];
}

/** The place in `run` that an address asks for: by its number, or as that of the entry about a memory. */
function placeIn(run, { op: given, at, memory }) {
  const op = Object.hasOwn(run.counts, given) ? given : "";
  const entries = entriesOf(run, op);
  const about = entries.findIndex(({ before, after }) => [...before, ...after].some(({ id }) => id === memory));
  return { op, at: Math.max(0, Math.min(entries.length - 1, parseInt(at) || about)) };
}

function runsView() {
  const SCROLL_PAUSE_MS = 150;
  const START = { op: "", at: 0 };
  const changes = DATA.proposals.filter(changeInProject);
  const waiting = { id: "proposals", counts: countsOf(changes), changes, added: [], files: changes.filter(({ path }) => path) };
  const runs = [changes.length > 0 && waiting, ...DATA.runs.map(partInProject)].filter(Boolean);
  let place = START;
  let shown, pause;
  let unknown; // an id in the address that no run has

  function moveTo(change) {
    place = { ...place, ...change };
    split.note();
  }
  const entries = () => [...split.detail.querySelectorAll(".entries > * > [data-place]")];
  function choose(run) {
    if (run !== shown) place = START;
    shown = run;
    const nothing = el("p.quiet", {}, unknown ? say("unknownRun", unknown) : say("noRuns"));
    split.show(run?.id ?? unknown, run ? runDetail(run, place, (op) => moveTo({ op, at: 0 })) : nothing);
    if (place.at) entries().find((entry) => +entry.dataset.place === place.at).scrollIntoView();
  }
  function refresh(run, missing) {
    unknown = missing;
    list.fill(runs.filter(({ command }) => recalls.checked || command !== "recall"), run, unknown);
  }

  const list = listBox(say("runs"), 62, runRow, choose, (focus) => split.open(focus));
  const recalls = el("input", { type: "checkbox", onchange: () => refresh(shown) });
  const tools = el("div.tools", {}, el("label.meta", {}, recalls, say("showRecalls")));
  const split = splitView("runs", el("div.side.slim", {}, tools, list.node), list.node, () => ({ ...place, recalls: recalls.checked }));

  // The place is that of the first entry in sight, or of the one whose link is followed.
  split.detail.addEventListener("scroll", () => {
    clearTimeout(pause);
    pause = setTimeout(() => {
      const { top } = split.detail.getBoundingClientRect();
      const first = entries().find((entry) => entry.getBoundingClientRect().bottom > top);
      if (first) moveTo({ at: +first.dataset.place });
    }, SCROLL_PAUSE_MS);
  });
  split.detail.addEventListener("click", ({ target }) => {
    const entry = target.closest("a") && entries().find((each) => each.contains(target));
    if (entry) moveTo({ at: +entry.dataset.place });
  });

  return {
    node: split.node,
    reveal(id, conditions) {
      const named = (run) => run.id === (id || conditions.row);
      shown = runs.find(named) ?? DATA.runs.find(named);
      if (shown && !runs.includes(shown)) runs.unshift(shown); // a link has led to a run outside the project
      place = shown && id ? placeIn(shown, conditions) : START;
      recalls.checked = Boolean(conditions.recalls) || shown?.command === "recall";
      split.node.classList.toggle("open", Boolean(id));
      refresh(shown, !shown && runs.length ? id : "");
    },
  };
}
