// The first view: what the store holds, what is coming, and what it has cost.

function panel(word, aside, ...content) {
  return el("section.panel", {}, el("header", {}, el("h2", {}, say(word)), aside), content);
}

function holdings() {
  const memories = projectMemories();
  const current = memories.filter(({ status }) => status === "active");
  const byKind = Object.fromEntries(KINDS.map((kind) => [kind, current.filter((memory) => memory.kind === kind).length]));
  const [active, archived] = [current.length, memories.length - current.length];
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

function health(findings) {
  const waiting = DATA.proposals.filter(changeInProject).length;
  const week = DATA.log.filter((delivery) => dayOf(delivery) > dayAt(-7) && deliveryInProject(delivery));
  const { notesGiven, callsStopped } = logTotals(week);
  const { judge, maintenance } = DATA.status;
  const toFindings = () => document.querySelector(".findings > [data-place]").focus();
  return facts([
    ["judge", el("span", { title: inLanguage(DATA.judge_reason) }, say(judge.name))],
    ["lastMaintenance", maintenance.last?.slice(0, 10) ?? say("never")],
    ["nextMaintenance", maintenance.due ? el("span.alarm", {}, say("dueNow")) : maintenance.next?.slice(0, 10)],
    ["proposals", waiting ? el("a", { href: href("runs", "proposals") }, `${waiting}`) : "0"],
    ["lastWeek", DATA.status.week && el("a", { href: href("log") }, say("givenAndStopped", notesGiven, callsStopped))],
    ["findings", findings.length > 0 && el("button.jump", { onclick: toFindings }, `${findings.length}`)],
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
  const fading = projectMemories().filter((memory) => memory.leaves).sort(ORDERS.soonest);
  if (!fading.length) return panel("expiring", null, el("p.quiet", {}, say("noneExpiring")));
  const line = (memory) => [
    el(
      "a",
      { href: href("memories", memory.id) },
      prose("span.clip", opening(memory)),
      el(daysUntil(memory.leaves) <= 7 ? "small.alarm" : "small", {}, leavingDay(memory)),
    ),
    memory.expires ? el("small", {}, say("endsOn", memory.expires)) : commandOn(memory, "pin"),
  ];
  const onclick = () => browse({ status: "willExpire", order: "soonest" });
  const all = el("button.link", { onclick }, say("seeAll", fading.length));
  const hint = fading.slice(0, SHOWN).some(canPin) && el("small", {}, say("keepHint"));
  return panel("expiring", all, el("div.lines", {}, fading.slice(0, SHOWN).map(line)), hint);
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
  return panel("spend", el("small", {}, project && `${say("anyProject")} · `, say("calls", calls)), figures, chart);
}

function findingsPanel(findings) {
  const list = paged("div.findings", findings, (finding) => findingView(finding));
  return findings.length > 0 && panel("findings", el("small", {}, `${findings.length}`), list);
}

const isMissing = ({ path }) => DATA.missing_sources.includes(path);

function followedPanel(sources) {
  function line(source) {
    const { path, memories, trouble } = source;
    const about = el("small", {}, projectName(source.project), " · ", say("memoryCount", memories));
    const troubles = isMissing(source) ? [say("sourceMissing")] : trouble;
    return el(
      "div.followed",
      {},
      el("a", { href: href("memories", "", { source: path }) }, prose("span", path), about),
      troubles.length > 0 && paged("div", troubles, (text) => prose("p.alarm", text)),
      isMissing(source) && command("to_unfollow", "unfollow", path),
    );
  }
  return sources.length > 0 && panel("followedSources", null, paged("div.lines", sources, line), el("small", {}, say("followedHint")));
}

function overviewView() {
  const sources = DATA.status.followed.filter(inProject);
  const findings = DATA.findings.filter(({ ids }) => !project || ids.some(idInProject));
  const missing = sources.filter(isMissing).map(({ path }) => say("missingSource", path));
  const troubles = [DATA.failure && say("failing", inLanguage(DATA.failure)), ...missing].filter(Boolean);
  const alarms = troubles.map((text) => el("p.banner", { role: "alert" }, text));
  const lower = el("div.pair", {}, expiringPanel(), spendPanel());
  const node = el("div.overview", {}, alarms, holdings(), health(findings), timelinePanel(), lower, followedPanel(sources), findingsPanel(findings));
  return { node, reveal() {} };
}
