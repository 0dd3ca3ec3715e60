// Follows the address, and draws the page again whenever its data changes.

import * as pages from "./pages.js";

const REFRESH_MILLIS = 1000;
const [main, search, trouble] = ["main", "#search", "#trouble"].map((name) => document.querySelector(name));
let drawn = "";
let latest = 0;
let timer = 0;

/** @returns {{path: string, query: URLSearchParams}} */
function address() {
  const [path, query] = location.hash.slice(1).split("?");
  const isKnown = /^(queues|nodes|reservations|applications(\/[a-z0-9][-a-z0-9.]*\/[a-z0-9][-a-z0-9.]*)?)$/.test(path);
  return { path: isKnown ? path : "queues", query: new URLSearchParams(query) };
}

/** Keeps the keyboard's place. @param {Node[]} nodes */
function draw(nodes) {
  const focused = main.contains(document.activeElement) && document.activeElement.dataset.place;
  main.replaceChildren(...nodes);
  [...main.querySelectorAll("a")].find((link) => link.dataset.place === focused)?.focus({ preventScroll: true });
}

async function refresh() {
  clearTimeout(timer);
  const [turn, { path, query }] = [++latest, address()];
  const response = await fetch(`/data/${path}?${query}`).catch(() => null);
  const text = (await response?.text().catch(() => "")) || "`bobbin ui` has stopped, so this page is out of date.";
  if (turn !== latest) return;
  timer = setTimeout(refresh, REFRESH_MILLIS);
  trouble.hidden = response?.ok ?? false;
  trouble.textContent = trouble.hidden ? "" : text;
  if (!response || drawn === location.hash + text) return;
  drawn = location.hash + text;
  draw(response.ok ? pages[path.includes("/") ? "application" : path](JSON.parse(text), query) : []);
}

function arrive() {
  const { path, query } = address();
  search.value = query.get("q") ?? "";
  search.hidden = path.includes("/");
  document.title = `${path} - Bobbin`;
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = path.startsWith(link.hash.slice(1)) ? "page" : null;
  }
  refresh();
}

addEventListener("hashchange", () => {
  if (main.contains(document.activeElement)) main.focus({ preventScroll: true });
  arrive();
});
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === search) return;
  event.preventDefault();
  search.focus();
});
search.addEventListener("input", () => {
  history.replaceState(null, "", `#${address().path}?${new URLSearchParams({ q: search.value })}`);
  refresh();
});
arrive();
