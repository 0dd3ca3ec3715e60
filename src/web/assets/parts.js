// What the pages are made of, charts aside.

import { address, addressOf, changed } from "./address.js";
import { make } from "./dom.js";

/** @typedef {import("./dom.js").Child} Child */
/** @typedef {(data: any, query: URLSearchParams) => Child[]} Page */
/**
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: any, part?: any) => Child} cell
 * @property {string} [sort] Its name in the address, if the list can be sorted by it.
 * @property {string} [kind] The class of its cells.
 * @property {boolean} [isOfParts] Whether it has a cell for each part of a row.
 */

/** @param {string} href @param {Child} text */
export const link = (href, text) => make("a", { href }, text);

/** A total of the members is no member. @param {string | undefined} cluster */
const member = (cluster) => (cluster === "(all)" ? null : cluster);

/** @param {{namespace: string, name: string, cluster?: string}} application */
export const applicationLink = ({ namespace, name, cluster }) =>
  link(addressOf(`applications/${namespace}/${name}`, { cluster }), `${namespace}/${name}`);

/** @param {string | null} queue @param {string} [cluster] @param {string} [text] */
export const queueLink = (queue, cluster, text = queue) =>
  queue && link(addressOf("applications", { queue, cluster: member(cluster) }), text);

/** @param {string | null} node @param {string} [cluster] */
export const nodeLink = (node, cluster) => node && link(addressOf(`nodes/${node}`, { cluster }), node);

/** @param {string | null} url */
export function outsideLink(url) {
  if (!/^https?:\/\//i.test(url ?? "") || !URL.canParse(url)) return url;
  return make("a", { href: url, rel: "noopener noreferrer" }, url);
}

/** @param {string} word */
export const badge = (word) => make("span", { class: "badge", "data-word": word }, word);

/** @param {Child} text */
export const note = (text) => make("p", { class: "note" }, text);

/** @param {string} key @param {...Child} children */
export const section = (key, ...children) => make("section", { "data-key": key }, ...children);

/** A sortable one goes from ascending to descending, and then to the usual order. @param {Column} column */
function heading({ title, sort, kind }) {
  if (!sort) return make("th", { scope: "col", class: kind }, title);
  const orders = [null, sort, `-${sort}`];
  const turn = Math.max(0, orders.indexOf(address().query.get("sort")));
  const attributes = { scope: "col", class: kind, "aria-sort": [null, "ascending", "descending"][turn] };
  return make("th", attributes, link(changed({ sort: orders[(turn + 1) % 3] }), title));
}

/**
 * One that is wider than the window scrolls by itself, and takes the focus so that the arrow keys can do that.
 * @param {string} label @param {Column[]} columns @param {any[]} rows
 * @param {{key?: (row: any) => string, parts?: (row: any) => any[]}} options A row's identity, and its lines if it has several.
 */
export function table(label, columns, rows, { key = () => null, parts = () => [null] } = {}) {
  const lines = (row) => {
    const all = parts(row);
    const cell = ({ cell, kind, isOfParts }, part) =>
      make("td", { class: kind, rowspan: isOfParts || all.length === 1 ? null : all.length }, cell(row, part));
    const line = (part, index) =>
      columns.filter((column) => !index || column.isOfParts).map((column) => cell(column, part));
    return all.map((part, index) =>
      make(
        "tr",
        { "data-key": key(row) && `${key(row)} ${index}`, class: index ? "more" : null },
        ...line(part, index),
      ),
    );
  };
  const head = make("thead", {}, make("tr", {}, ...columns.map(heading)));
  const region = { class: "scroller", role: "region", "aria-label": label, tabindex: 0, "data-key": label };
  return make("div", region, make("table", {}, head, make("tbody", {}, ...rows.flatMap(lines))));
}

/** Under a heading, or nothing if it has no rows. @type {typeof table} */
export const titledTable = (title, columns, rows, options) =>
  rows.length > 0 && section(title, make("h2", {}, title), table(title, columns, rows, options));

/** Given a hub, a column for the cluster. @param {any[]} rows @param {string} [sort] @returns {Column[]} */
export const clusterColumn = (rows, sort) =>
  rows.some((row) => row.cluster != null) ? [{ title: "Cluster", sort, cell: (row) => row.cluster }] : [];

/** The columns that say how a container or an attempt ended. @type {Column[]} */
export const ENDING_COLUMNS = [
  { title: "Exit status", kind: "number", cell: (row) => row.exitStatus },
  { title: "Cause", kind: "lines", cell: (row) => row.diagnostics },
];

/** Those without a value are left out. @param {Record<string, Child>} pairs */
export function facts(pairs) {
  const given = Object.entries(pairs).filter(([, value]) => value != null && value !== "");
  const pair = ([name, value]) => [make("dt", { "data-key": name }, name), make("dd", { "data-key": name }, value)];
  return make("dl", {}, ...given.flatMap(pair));
}

/** A link for each value of one part of the address. @param {string} name @param {Record<string, string>} values @param {string} chosen */
export const choices = (name, values, chosen) =>
  Object.entries(values).map(([value, text]) =>
    make("a", { href: changed({ [name]: value }), "aria-current": value === chosen ? "true" : null }, text),
  );

/** @param {string} key @param {...Child} children */
export const controls = (key, ...children) => make("p", { class: "controls", "data-key": key }, ...children);

/** @param {Record<string, string>} kinds The words for each class of shape. @param {...Child} more */
export const legend = (kinds, ...more) =>
  make(
    "p",
    { class: "legend" },
    ...Object.entries(kinds).map(([kind, text]) => make("span", { class: kind }, text)),
    ...more,
  );

/** @param {{total: number, page: number, pages: number, isWhole?: boolean, silent?: string[]}} found */
export function pager({ total, page, pages, isWhole = true, silent = [] }) {
  const to = (other, text) =>
    other >= 0 && other < pages && make("a", { href: changed({ page: other }), "data-key": text }, text);
  const count = `${total.toLocaleString()} found${pages > 1 ? `, page ${page + 1} of ${pages}` : ""}.`;
  const gaps = [...(isWhole ? [] : ["You may not list them all, so some may be hidden"]), ...silent];
  return controls(
    "pager",
    count,
    ...gaps.map((sentence) => make("strong", {}, `${sentence}.`)),
    to(page - 1, "Previous"),
    to(page + 1, "Next"),
  );
}
