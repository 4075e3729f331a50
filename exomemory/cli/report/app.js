// The frame around the views. The address after # says what is shown, so Back and bookmarks work.
const VIEWS = { overview: overviewView, memories: memoriesView, runs: runsView };
const main = el("main");
const masthead = el("header.masthead");
let built = {};

function route() {
  const [given, id = ""] = location.hash.slice(1).split("/");
  const name = Object.hasOwn(VIEWS, given) ? given : "overview";
  const view = (built[name] ??= VIEWS[name]());
  for (const link of masthead.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  if (main.firstChild !== view.node) main.replaceChildren(view.node);
  view.reveal(new URLSearchParams(`id=${id}`).get("id")); // unlike decodeURIComponent, this takes any address
  if (document.activeElement === document.body) main.querySelector(".split.open .detail, .list")?.focus();
}

function switchTheme() {
  const root = document.documentElement;
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
}

function switchLanguage() {
  language = language === "ja" ? "en" : "ja";
  draw();
  masthead.querySelector(".language").focus();
}

function draw() {
  document.documentElement.lang = language;
  masthead.replaceChildren(
    el("h1", {}, el("span.logo", { "aria-hidden": true }, KINDS.map(dot)), "exomemory"),
    el("nav", {}, Object.keys(VIEWS).map((name) => el("a", { href: `#${name}` }, say(name)))),
    el("small", {}, say("asOf", minute(DATA.time))),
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
  if (!main.querySelector("[type=search]")) {
    history.pushState(null, "", "#memories");
    route();
  }
  main.firstChild.classList.remove("open");
  main.querySelector("[type=search]").focus();
});
document.body.append(masthead, main);
draw();
