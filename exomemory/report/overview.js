// The first view: what the store holds, what is coming, and what it has cost.

function panel(word, aside, ...content) {
  return el("section.panel", {}, el("header", {}, el("h2", {}, say(word)), aside), content);
}

function holdings() {
  const { active, archived, by_kind: byKind } = DATA.status.memories;
  const total = el("h2", {}, el("b", {}, active.toLocaleString("en")), say(active === 1 ? "activeMemory" : "activeMemories"));
  const tile = (kind) =>
    el(
      "button.tile",
      { "data-kind": kind, onclick: () => browse({ kind }) },
      el("b", {}, byKind[kind].toLocaleString("en")),
      el("span", {}, dot(kind), say(kind)),
    );
  const share = (kind) => byKind[kind] > 0 && el("span", { "data-kind": kind, style: { flexGrow: byKind[kind] } });
  return el(
    "section.holdings",
    {},
    el("div.total", {}, total, el("p.quiet", {}, DATA.memories.length ? say("inArchive", archived) : say("empty"))),
    el("div.kinds", {}, el("div.tiles", {}, KINDS.map(tile)), el("div.shares", {}, KINDS.map(share))),
  );
}

function health() {
  const { judge, maintenance } = DATA.status;
  const toFindings = () => document.querySelector(".findings > [data-place]").focus();
  return facts([
    ["judge", el("span", { title: inLanguage(DATA.judge_reason) }, say(judge.name))],
    ["lastMaintenance", maintenance.last?.slice(0, 10) ?? say("never")],
    ["nextMaintenance", maintenance.due ? el("span.alarm", {}, say("dueNow")) : maintenance.next?.slice(0, 10)],
    ["proposals", DATA.proposals.length ? el("a", { href: href("runs", "proposals") }, `${DATA.proposals.length}`) : "0"],
    ["findings", DATA.findings.length > 0 && el("button.jump", { onclick: toFindings }, `${DATA.findings.length}`)],
  ]);
}

function timelinePanel() {
  const scale = fittingScale();
  const holder = el("div", {}, timeline(scale));
  const choices = Object.keys(SCALES).map((value) => [value, say(value)]);
  const scales = switches(say("timeline"), choices, scale, (chosen) => holder.replaceChildren(timeline(chosen)));
  const key = [...KINDS.map((kind) => [kind, kind]), ["leaving", "willExpire"]];
  const legend = el("p.legend", {}, key.map(([kind, word]) => el("span", {}, dot(kind), say(word))));
  return panel("timeline", scales, legend, holder);
}

function expiringPanel() {
  const SHOWN = 5;
  const fading = DATA.memories.filter((memory) => memory.leaves).sort(ORDERS.soonest);
  if (!fading.length) return panel("expiring", null, el("p.quiet", {}, say("noneExpiring")));
  const line = (memory) => [
    el(
      "a",
      { href: href("memories", memory.id) },
      prose("span.clip", opening(memory)),
      el(daysUntil(memory.leaves) <= 7 ? "small.alarm" : "small", {}, expiresIn(memory.leaves)),
    ),
    // A pin does not outlast an end date.
    memory.expires < memory.leaves ? el("small", {}, say("endsOn", memory.expires)) : commandOn(memory, "pin"),
  ];
  const onclick = () => browse({ status: "willExpire", order: "soonest" });
  const all = el("button.link", { onclick }, say("seeAll", fading.length));
  return panel("expiring", all, el("div.lines", {}, fading.slice(0, SHOWN).map(line)), el("small", {}, say("keepHint")));
}

function spendPanel() {
  const { today_usd: today, budget_usd: budget, total_calls: calls } = DATA.status.spend;
  const columns = Array.from({ length: 30 }, (_, index) => {
    const day = dayAt(index - 29);
    const [usd, made] = DATA.spend[day] ?? [0, 0];
    return { from: day, to: day, usd, parts: [["spend", usd]], label: `${dollars(usd)}, ${say("calls", made)}` };
  });
  const figure = (usd, label) => el("div", {}, el("b", {}, dollars(usd)), el("small", {}, label));
  const figures = el(
    "div.figures",
    {},
    figure(today, say("spentToday", dollars(budget))),
    figure(sum(columns.map(({ usd }) => usd)), say("spentMonth")),
    figure(sum(Object.values(DATA.spend).map(([usd]) => usd)), say("spentEver")),
  );
  const chart = calls ? barChart(say("spend"), columns, dollars) : el("p.quiet", {}, say("noSpend"));
  return panel("spend", el("small", {}, say("calls", calls)), figures, chart);
}

function findingsPanel() {
  const list = paged("div.findings", DATA.findings, (finding) => findingView(finding));
  return DATA.findings.length > 0 && panel("findings", el("small", {}, `${DATA.findings.length}`), list);
}

function followedPanel() {
  const folders = grouped(DATA.memories, (memory) => (memory.followed && memory.status === "active" ? [folderOf(memory)] : []));
  const line = ([folder, memories]) =>
    el("a", { href: href("memories", "", { folder }) }, prose("span", folder), el("small", {}, say("memoryCount", memories.length)));
  return folders.size > 0 && panel("followedSources", null, paged("div.lines", [...folders], line), el("small", {}, say("followedHint")));
}

function overviewView() {
  const alarm = DATA.failure && el("p.banner", { role: "alert" }, say("failing", inLanguage(DATA.failure)));
  const lower = el("div.pair", {}, expiringPanel(), spendPanel());
  const node = el("div.overview", {}, alarm, holdings(), health(), timelinePanel(), lower, followedPanel(), findingsPanel());
  return { node, reveal() {} };
}
