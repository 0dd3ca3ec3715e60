// Follows the address, and draws the page again whenever its data changes.

import * as past from "./history.js";
import * as present from "./pages.js";

const pages = { ...present, ...past };
/** A page of history is a query of the database, so it is read less often. */
const REFRESH_MILLIS = { present: 1000, past: 10_000 };
const [main, search, trouble] = ["main", "#search", "#trouble"].map((name) => document.querySelector(name));
let drawn = "";
let latest = 0;
let timer = 0;

/** @returns {{path: string, query: URLSearchParams}} */
function address() {
  const [path, query] = location.hash.slice(1).split("?");
  const isKnown = /^(queues|nodes|reservations|usage|charts|history(\/\w+)?|applications(\/[a-z0-9][-a-z0-9.]*\/[a-z0-9][-a-z0-9.]*)?)$/.test(path);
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
  const response = await fetch(`${location.origin}/data/${path}?${query}`).catch(() => null);
  const text = (await response?.text().catch(() => "")) || "The server has stopped, so this page is out of date.";
  if (turn !== latest) return;
  const page = path.includes("/") ? { applications: "application", history: "record" }[path.split("/")[0]] : path;
  timer = setTimeout(refresh, REFRESH_MILLIS[page in past ? "past" : "present"]);
  trouble.hidden = response?.ok ?? false;
  trouble.textContent = trouble.hidden ? "" : text;
  if (!response || drawn === location.hash + text) return;
  drawn = location.hash + text;
  draw(response.ok ? pages[page](JSON.parse(text), query) : []);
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
  const { path, query } = address();
  query.set("q", search.value);
  ["page", "before"].forEach((name) => query.delete(name));
  history.replaceState(null, "", `#${path}?${query}`);
  refresh();
});
arrive();
