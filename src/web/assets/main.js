// Follows the address, and brings the page up to date whenever its data changes.

import { address } from "./address.js";
import { patch } from "./dom.js";
import { followHealth, showRefusal } from "./health.js";
import { notFound, pageAt } from "./pages.js";
import { restorePlace, savePlace } from "./place.js";
import { drawToolbar, followToolbar } from "./toolbar.js";

const REFRESH_MILLIS = { present: 1000, past: 10_000 };
/** Longer than the server takes to give up. */
const PATIENCE_MILLIS = 35_000;
/** The answers to an address that names nothing. */
const MISTYPED = [400, 404];
/** How long the last page may stay while the next is read. */
const LINGER_MILLIS = 700;
const main = document.querySelector("main");
/** What is on the page, and whether that is still an earlier address's. */
let drawn = { path: null, state: null };
let isArriving = true;
let latest = 0;
let timer = 0;

/** @param {string} path @param {Node[]} nodes */
function draw(path, nodes) {
  const isAnotherPage = path !== drawn.path;
  if (isAnotherPage && main.contains(document.activeElement)) main.focus({ preventScroll: true });
  if (isAnotherPage) main.replaceChildren();
  patch(main, nodes.filter(Boolean));
  if (isArriving) restorePlace(isAnotherPage);
  [drawn, isArriving] = [{ path, state: null }, false];
}

/** With the status 0 if there is no answer, of which the alert tells. @param {string} route */
async function read(route) {
  try {
    const response = await fetch(`${location.origin}/data/${route}`, { signal: AbortSignal.timeout(PATIENCE_MILLIS) });
    return { status: response.status, text: await response.text() };
  } catch {
    return { status: 0, text: null };
  }
}

async function refresh() {
  clearTimeout(timer);
  const [turn, { path, query }] = [++latest, address()];
  const page = pageAt(path);
  const { status, text } = page
    ? await read(`${path}?${query}`)
    : { status: 404, text: `There is no page ${location.hash}.` };
  if (turn !== latest) return;
  timer = setTimeout(refresh, REFRESH_MILLIS[page?.isPast && status === 200 ? "past" : "present"]);
  showRefusal([200, ...MISTYPED].includes(status) ? null : text);
  const state = `${location.hash} ${innerWidth} ${text}`;
  if (status === 200 && state !== drawn.state) {
    const data = JSON.parse(text);
    drawToolbar(page, data.choices);
    draw(path, page.draw(data, query));
    drawn.state = state;
  } else if (MISTYPED.includes(status)) {
    drawToolbar({});
    draw(path, notFound(text));
  } else if (status !== 200 && isArriving) {
    // What could not be refreshed stays under its alert, but it must not pass for another address's.
    drawToolbar(page);
    main.replaceChildren();
  }
  if (status !== 200) drawn.state = null;
}

function arrive() {
  savePlace();
  const { path } = address();
  [isArriving, drawn.state, document.title] = [true, null, `${path} - Bobbin`];
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = path.split("/")[0] === link.hash.slice(1) ? "page" : null;
  }
  setTimeout(() => isArriving && address().path !== drawn.path && main.replaceChildren(), LINGER_MILLIS);
  refresh();
}

addEventListener("hashchange", arrive);
addEventListener("resize", () => {
  clearTimeout(timer);
  timer = setTimeout(refresh, 100);
});
followToolbar(refresh);
followHealth();
arrive();
