// Each run, and the proposals that wait, as before and after.
const COMPARED = ["kind", "status", "importance", "title", "tags", "project", "pinned", "refs", "date"];
const content = (memory) => (hasOwnTitle(memory) ? `${memory.title}\n${memory.text}` : memory.text);

function card(memory, pieces) {
  const name = el(BY_ID.has(memory.id) ? "a" : "span", { href: href("memories", memory.id) }, el("code", {}, memory.id));
  const about = el("small.meta", {}, dot(memory.kind), name, memory.date);
  return el("div.card", {}, prose("p.text", content(memory), pieces), about);
}

function changedFields(old, now) {
  const shown = (memory, name) => {
    if (name === "kind" || name === "status") return say(memory[name]);
    return `${memory[name] ?? { project: say("global"), refs: 0, pinned: false }[name] ?? "–"}`;
  };
  const changed = COMPARED.filter((name) => shown(old, name) !== shown(now, name));
  const field = (name) => [name, [prose("del", shown(old, name)), " → ", prose("ins", shown(now, name))]];
  return changed.length > 0 && facts(changed.map(field));
}

function changeView({ id, op, reason, judged_by: by, before: sources, after }) {
  const results = after.filter((memory) => memory.status === "active");
  // The newer memory is among a replacement's sources, and would hide what it changed.
  const before = op === "supersede" ? sources.filter((old) => !results.some((now) => now.id === old.id && now.text === old.text)) : sources;
  const diff = before.length > 0 && results.length === 1 && compare(before.map(content), content(results[0]));
  const side = (word, ...cards) => el(`div.${word}`, {}, el("h4", {}, say(word)), cards);
  const earlier = (memory) => sources.find((old) => old.id === memory.id);
  const result = (memory) => [card(memory, diff?.after), earlier(memory) && changedFields(earlier(memory), memory)];
  const sides = el(
    "div.sides",
    {},
    before.length > 0 && side("before", paged("div", [...before.keys()], (at) => card(before[at], diff?.before?.[at]))),
    side("after", ...(results.length ? results.map(result) : [el("p.quiet", {}, say(after.length ? "toArchive" : "gone"))])),
  );
  const header = el("header", {}, badge(op), prose("span.reason", reason), el("small", {}, say("by", say(by)), " · ", el("code", {}, id)));
  return el("section.change", {}, header, before.length + after.length > 0 && sides);
}

function additionView(id) {
  return BY_ID.has(id) ? el("div.change.after", {}, card(BY_ID.get(id))) : el("p.quiet", {}, say("missing", id));
}

const tally = (run) => Object.entries(run.counts).map(([op, number]) => `${say(op)} ${number.toLocaleString("en")}`).join(" · ");
const runName = (run) => (run.time ? `${run.id} ${run.command}` : say("proposals"));
const runBadges = (run) => [run.undone && badge("undone"), run.undoes && el("span.badge", {}, say("undoes", run.undoes))];

function runRow(run) {
  const when = run.time && el("small", {}, minute(run.time));
  return [el("div.meta", {}, el("b.clip", {}, runName(run)), when), el("small.meta", {}, el("span.clip", {}, tally(run)), runBadges(run))];
}

function runDetail(run) {
  const [hint, command] = run.time ? ["toUndo", `exomemory undo ${run.id}`] : ["toReview", "exomemory review"];
  return [
    el("p.meta", {}, run.time && minute(run.time), runBadges(run)),
    el("h2", {}, runName(run)),
    !run.undone && el("p.quiet", {}, `${say(hint)} `, el("code", {}, command)),
    paged("div", run.changes, changeView),
    run.added.length > 0 && el("h3", {}, say("addedCount", run.added.length)),
    paged("div", run.added, additionView),
    !tally(run) && el("p.quiet", {}, say("filesOnly")),
  ];
}

function runsView() {
  const byOp = grouped(DATA.proposals, ({ op }) => [op]);
  const counts = Object.fromEntries([...byOp].map(([op, changes]) => [op, changes.length]));
  const waiting = DATA.proposals.length ? [{ id: "proposals", counts, changes: DATA.proposals, added: [] }] : [];
  const runs = [...waiting, ...DATA.runs];
  const choose = (run) => split.show(run?.id, run ? runDetail(run) : el("p.quiet", {}, say("noRuns")));
  const list = listBox(say("runs"), 62, runRow, choose, (focus) => split.open(focus));
  const refresh = (run) => list.fill(runs.filter(({ command }) => recalls.checked || command !== "recall"), run);
  const recalls = el("input", { type: "checkbox", onchange: () => refresh() });
  const tools = el("div.tools", {}, el("label.meta", {}, recalls, say("showRecalls")));
  const split = splitView("runs", el("div.side.slim", {}, tools, list.node), list.node);
  return {
    node: split.node,
    reveal(id) {
      const run = runs.find((each) => each.id === id);
      recalls.checked ||= run?.command === "recall";
      split.node.classList.remove("open");
      refresh(run);
      if (run) split.open(false);
    },
  };
}
