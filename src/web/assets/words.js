// Amounts and times, as people say them.

const SUFFIXES = {
  m: 1e-3,
  k: 1e3,
  M: 1e6,
  G: 1e9,
  T: 1e12,
  P: 1e15,
  E: 1e18,
  Ki: 2 ** 10,
  Mi: 2 ** 20,
  Gi: 2 ** 30,
  Ti: 2 ** 40,
  Pi: 2 ** 50,
  Ei: 2 ** 60,
};
const UNITS = { d: 86_400, h: 3600, m: 60, s: 1 };

/** @param {string} resource It may go on to name a partition, as in `memory in fast`. */
export const isBytes = (resource) => /^(memory|ephemeral-storage|hugepages-\S*)( |$)/.test(resource);

/** @param {string | undefined} quantity */
export function number(quantity = "0") {
  const [, digits, suffix] = quantity.match(/^([\d.]*)(.*)$/);
  return Number(digits) * (SUFFIXES[suffix] ?? 1);
}

/** Such as `1.5` or `24Gi`, from cores, bytes or units. @param {string} resource @param {number} size */
export function amount(resource, size) {
  if (!size || !isBytes(resource)) return `${+size.toFixed(3)}`;
  const unit = ["Pi", "Ti", "Gi"].find((each) => size >= SUFFIXES[each]) ?? "Mi";
  return `${+(size / SUFFIXES[unit]).toFixed(1)}${unit}`;
}

/** Without the resources that every node has and few containers ask for. @param {Record<string, string> | null} list */
export function amounts(list) {
  if (!list) return "hidden";
  const shown = Object.entries(list).filter(
    ([name, size]) => number(size) > 0 && !["pods", "ephemeral-storage"].includes(name),
  );
  return (
    shown.map(([name, size]) => amount(name, number(size)) + (name === "memory" ? "" : ` ${name}`)).join(", ") || "0"
  );
}

/** In the reader's time zone, and with its day unless that is today. @param {string | number | null} time */
export function when(time) {
  if (!time) return null;
  const date = new Date(time);
  const dateStyle = date.toDateString() === new Date().toDateString() ? undefined : "medium";
  return date.toLocaleString([], { dateStyle, timeStyle: date.getSeconds() ? "medium" : "short" });
}

/** @param {string | null} time @param {boolean} isBound */
const expected = (time, isBound) => time && `${isBound ? "by" : "around"} ${when(time)}`;

/** @param {{expectedStart?: string, expectedStartBasis?: string}} application */
export const expectedStart = ({ expectedStart, expectedStartBasis }) =>
  expected(expectedStart, expectedStartBasis === "Bound");

/** @param {{at: string, isBound: boolean} | null} end */
export const expectedEnd = (end) => (end ? expected(end.at, end.isBound) : "not known");

/** In its two largest units at most. @param {number} seconds */
export function span(seconds) {
  const sizes = Object.entries(UNITS);
  const [[unit, size], [next, step] = ["", 1]] = sizes.slice(sizes.findIndex(([, each]) => seconds >= each));
  const rest = Math.floor((seconds % size) / step);
  return `${Math.floor(seconds / size)}${unit}${rest ? rest + next : ""}`;
}

/** Given a hub, a title says which member it is about. @param {{cluster?: string}} each @param {string} title */
export const inCluster = ({ cluster }, title) => (cluster ? `${title} in ${cluster}` : title);
