// Keeps the reader's place in each entry of the browser's history. The browser cannot, since a page arrives after its address.

const main = document.querySelector("main");
const scrollers = () => [...main.querySelectorAll(".scroller")];
/** The entry whose page is drawn. */
let entry = null;

history.scrollRestoration = "manual";

export function savePlace() {
  if (!entry) return;
  const focus = main.contains(document.activeElement) ? document.activeElement.getAttribute("href") : null;
  sessionStorage.setItem(
    entry,
    JSON.stringify({ top: scrollY, lefts: scrollers().map((each) => each.scrollLeft), focus }),
  );
  entry = null;
}

/** For when the page of a new address has been drawn. @param {boolean} isAnotherPage It is not the last page with another query. */
export function restorePlace(isAnotherPage) {
  if (!history.state) history.replaceState(`place ${Math.random()}`, "");
  entry = history.state;
  const place = JSON.parse(sessionStorage.getItem(entry));
  if (!place && !isAnotherPage) return;
  scrollTo(0, place?.top ?? 0);
  scrollers().forEach((each, index) => (each.scrollLeft = place?.lefts[index] ?? 0));
  [...main.querySelectorAll("a")]
    .find((link) => link.getAttribute("href") === place?.focus)
    ?.focus({ preventScroll: true });
}

addEventListener("pagehide", savePlace);
