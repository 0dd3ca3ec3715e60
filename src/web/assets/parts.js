// What the pages are made of. Text only ever becomes text nodes, never markup.

/** @typedef {Node | string | number | null | undefined} Child */

const GRAPHICS = ["svg", "rect", "path"];
const SUFFIXES = { m: 1e-3, k: 1e3, M: 1e6, G: 1e9, T: 1e12, Ki: 2 ** 10, Mi: 2 ** 20, Gi: 2 ** 30, Ti: 2 ** 40, Pi: 2 ** 50 };
const TREND_SAMPLES = 120;

/** @param {string} tag @param {Record<string, string | number>} attributes @param {...Child} children */
export function make(tag, attributes, ...children) {
  const element = GRAPHICS.includes(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  Object.entries(attributes).forEach(([name, value]) => element.setAttribute(name, value));
  element.append(...children.filter((child) => child != null));
  return element;
}

/** @param {string} href @param {string} text */
export const link = (href, text) => make("a", { href, "data-place": text }, text);

/** @param {string | null} url */
export function outsideLink(url) {
  if (!/^https?:\/\//i.test(url ?? "") || !URL.canParse(url)) return url;
  return make("a", { href: url, rel: "noopener noreferrer", "data-place": url }, url);
}

/** @param {string} word */
export const badge = (word) => make("span", { class: "badge", "data-word": word }, word);

/** @param {string[]} headings @param {Child[][]} rows */
export function table(headings, rows) {
  const head = make("tr", {}, ...headings.map((heading) => make("th", { scope: "col" }, heading)));
  const body = rows.map((cells) => make("tr", {}, ...cells.map((cell) => make("td", {}, cell))));
  return make("table", {}, make("thead", {}, head), make("tbody", {}, ...body));
}

/** Given a hub, with a first column for the cluster. @param {string[]} headings @param {any[]} rows @param {(each: any) => any[]} cells */
export function located(headings, rows, cells) {
  if (!rows.some((each) => "cluster" in each)) return table(headings, rows.map(cells));
  return table(["Cluster", ...headings], rows.map((each) => [each.cluster, ...cells(each)]));
}

/** Nothing if it has no rows. @param {string} title @param {string[]} headings @param {Child[][]} rows */
export const section = (title, headings, rows) => (rows.length ? [make("h2", {}, title), table(headings, rows)] : []);

/** Those without a value are left out. @param {Record<string, Child>} pairs */
export function facts(pairs) {
  const given = Object.entries(pairs).filter(([, value]) => value != null && value !== "");
  return make("dl", {}, ...given.flatMap(([name, value]) => [make("dt", {}, name), make("dd", {}, value)]));
}

/** @param {string | undefined} quantity */
export function number(quantity = "0") {
  const [, digits, suffix] = quantity.match(/^([\d.]*)(.*)$/);
  return Number(digits) * (SUFFIXES[suffix] ?? 1);
}

/** @param {Record<string, string> | null} list */
export function amounts(list) {
  if (!list) return "unknown";
  const shown = Object.entries(list).filter(([name, amount]) => number(amount) > 0 && !["pods", "ephemeral-storage"].includes(name));
  const bytes = (count) => {
    const unit = ["Pi", "Ti", "Gi"].find((each) => count >= SUFFIXES[each]) ?? "Mi";
    return `${+(count / SUFFIXES[unit]).toFixed(1)}${unit}`;
  };
  return shown.map(([name, amount]) => (name === "memory" ? bytes(number(amount)) : `${+number(amount).toFixed(3)} ${name}`)).join(", ") || "0";
}

/** @param {string | null} time */
export const when = (time) => time && new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });

/** Each is a share from 0 to 1. @param {{used: number, guaranteed: number, maximum: number}} shares */
export function bar({ used, guaranteed, maximum }) {
  const part = (kind, share) => make("rect", { class: kind, width: 100 * share, height: 10 });
  const label = `${Math.round(100 * used)}% used, of at most ${Math.round(100 * maximum)}%`;
  return make(
    "svg",
    { class: "bar", viewBox: "0 0 100 10", preserveAspectRatio: "none", role: "img", "aria-label": label },
    part("maximum", maximum), part("guaranteed", guaranteed), part("borrowed", used), part("used", Math.min(used, guaranteed)),
  );
}

/** @param {number[]} percents Oldest first. */
export const trend = (percents) => columns("trend", percents, TREND_SAMPLES, "lately");

/** @param {string} kind @param {number[]} percents One for each column of a timeline. */
export const booked = (kind, percents) => columns(kind, percents, percents.length, "booked");

/** They end at the right edge. @param {string} kind @param {number[]} percents @param {number} width @param {string} what */
function columns(kind, percents, width, what) {
  const steps = percents.map((percent) => `V${100 - percent}h1`).join("");
  return make(
    "svg",
    { class: kind, viewBox: `0 0 ${width} 100`, preserveAspectRatio: "none", role: "img", "aria-label": `At most ${Math.max(0, ...percents)}% ${what}` },
    make("path", { class: "used", d: `M${width - percents.length},100${steps}V100` }),
  );
}

/** @param {string} path @param {{total: number, page: number, pages: number, isWhole: boolean, silent: string[]}} found @param {URLSearchParams} query */
export function pager(path, { total, page, pages, isWhole, silent }, query) {
  const to = (other, text) => (other >= 0 && other < pages ? link(`#${path}?${new URLSearchParams({ q: query.get("q") ?? "", page: other })}`, text) : null);
  const count = `${total.toLocaleString()} found${pages > 1 ? `, page ${page + 1} of ${pages}` : ""}.`;
  const gaps = silent.map((sentence) => make("strong", { role: "alert" }, ` ${sentence}.`));
  return make("p", { class: "pager" }, count, isWhole ? null : " You may not list them all.", ...gaps, to(page - 1, "Previous"), to(page + 1, "Next"));
}
