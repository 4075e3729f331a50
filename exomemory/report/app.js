// The frame around the views.
const VIEWS = { overview: overviewView, memories: memoriesView, log: logView, runs: runsView };
const main = el("main");
const masthead = el("header.masthead");
const projects = el("select", { name: "project", oninput: switchProject });
let built = {};

function route() {
  const { view: given, id, conditions } = readAddress();
  const name = Object.hasOwn(VIEWS, given) ? given : "overview";
  if (project !== (conditions.project ?? "")) {
    project = conditions.project ?? "";
    built = { memories: built.memories }; // which keeps its other filters, and lists its memories anew in any case
  }
  if (![...projects.options].some(({ value }) => value === project)) projects.append(el("option", { value: project }, project));
  projects.value = project;
  const view = (built[name] ??= VIEWS[name]());
  for (const link of masthead.querySelectorAll("nav a")) {
    const own = link.dataset.view;
    link.ariaCurrent = own === name ? "page" : null;
    link.href = (own !== name && built[own]?.address?.()) || href(own); // a view that was left keeps its filters
  }
  if (main.firstChild !== view.node) main.replaceChildren(view.node);
  view.reveal(id, conditions);
  if (document.activeElement === document.body || !document.activeElement.offsetParent) {
    const parts = [main.querySelector(".list"), main.querySelector(".detail")];
    parts.find((part) => part?.offsetParent)?.focus();
  }
}

/** What is chosen in a list, and the place in it, belong to the project that is left. */
function switchProject() {
  const { view, conditions } = readAddress();
  history.pushState(null, "", href(view || "overview", "", { ...conditions, row: "", at: "", project: projects.value }));
  route();
}

function switchTheme() {
  const root = document.documentElement;
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
  preference("theme", root.dataset.theme);
}

function switchLanguage() {
  language = language === "ja" ? "en" : "ja";
  preference("language", language);
  draw();
  masthead.querySelector(".language").focus();
}

function draw() {
  document.documentElement.lang = language;
  const choices = [["", say("anyProject")], [GLOBAL, say("global")], ...DATA.project_names];
  projects.replaceChildren(...choices.map(([value, name]) => el("option", { value }, name)));
  projects.ariaLabel = say("project");
  masthead.replaceChildren(
    el("h1", {}, el("span.logo", { "aria-hidden": true }, KINDS.map(dot)), "exomemory"),
    el("nav", {}, Object.keys(VIEWS).map((name) => el("a", { "data-view": name }, say(name)))),
    projects,
    el("small", { title: say("copyHint") }, say("asOf", minute(DATA.time))),
    el("button.language", { onclick: switchLanguage, lang: language === "ja" ? "en" : "ja" }, say("otherLanguage")),
    el("button.theme", { onclick: switchTheme, "aria-label": say("theme"), title: say("theme") }),
  );
  built = {};
  route();
}

addEventListener("hashchange", route);
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.type === "search" || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  if (!main.querySelector("[type=search]")?.offsetParent) {
    history.pushState(null, "", built.memories?.address() ?? href("memories"));
    route();
  }
  main.querySelector("[type=search]").focus();
});
if (preference("theme")) document.documentElement.dataset.theme = preference("theme");
document.body.append(masthead, main);
draw();
