// Bars, plots over time, and their axes.

import { make } from "./dom.js";

/** @typedef {{from: number, to: number, now?: number}} Stretch In milliseconds. */

export const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];
const TICK_STEPS = [
  ...[1, 2, 5, 10, 15, 30].map((n) => n * MINUTE),
  ...[1, 2, 3, 6, 12].map((n) => n * HOUR),
  ...[1, 2, 7, 14, 30, 90, 180, 360, 1800].map((n) => n * DAY),
];
/** In pixels: the room for one label, and what the page's margins and a plot's scale take. */
const [LABEL_WIDTH, MARGINS] = [68, 96];

/** About how many pixels wide a plot is. */
export const plotWidth = () => Math.max(LABEL_WIDTH, document.documentElement.clientWidth - MARGINS);

/** From 0 to 1. @param {Stretch} stretch @param {number} time */
export const placeIn = ({ from, to }, time) => (time - from) / (to - from);

/** @param {string} label @param {Record<string, number>} parts Each class's share from 0 to 1, the hindmost first. */
export function bar(label, parts) {
  const part = ([kind, share]) => make("rect", { class: kind, width: 100 * Math.min(1, share || 0), height: 10 });
  const attributes = {
    class: "bar",
    viewBox: "0 0 100 10",
    preserveAspectRatio: "none",
    role: "img",
    "aria-label": label,
  };
  return make("svg", attributes, make("title", {}, label), ...Object.entries(parts).map(part));
}

/** @param {number} share @param {string} what */
export const shareBar = (share, what) => bar(`${Math.round(100 * share)}% ${what}`, { maximum: 1, used: share });

/** A column of each height from 0 to 100, with nothing at all for 0 or null. @param {string} kind @param {(number | null)[]} heights */
export function columns(kind, heights) {
  const column = (height, at) => {
    if (!height) return "";
    const [opens, closes] = [!heights[at - 1], !heights[at + 1]];
    return `${opens ? `M${at},100` : ""}V${100 - height}h1${closes ? "V100" : ""}`;
  };
  return make("path", { class: kind, d: heights.map(column).join("") });
}

/** An image of this many columns, each 100 high. @param {string} kind @param {string} label @param {number} width @param {...Node} shapes */
export const strip = (kind, label, width, ...shapes) =>
  make(
    "svg",
    { class: kind, viewBox: `0 0 ${width} 100`, preserveAspectRatio: "none", role: "img", "aria-label": label },
    ...shapes,
  );

/** A line at the present in a strip, if that is in view. @param {Stretch} stretch @param {number} width */
export function nowLine(stretch, width) {
  const place = placeIn(stretch, stretch.now);
  return place >= 0 && place <= 1 && make("path", { class: "now", d: `M${(place * width).toFixed(1)},0V100` });
}

/** An image beside its scale, which goes from 0 to `top`. @param {string} top @param {Node} image @param {string} [kind] */
export const plot = (top, image, kind = "") =>
  make(
    "div",
    { class: `plot ${kind}` },
    make("div", { class: "scale" }, make("span", {}, top), make("span", {}, "0")),
    image,
  );

/** The round times of the reader's own clock and calendar. @param {Stretch} stretch @param {number} step */
function* roundTimes({ from, to }, step) {
  const first = new Date(from);
  const [year, month, day] = [first.getFullYear(), first.getMonth(), first.getDate()];
  const [days, months] = [step / DAY, step / (30 * DAY)];
  // Days are counted from a fixed Monday, so that ticks hold still as the stretch moves on.
  const lead = Math.round((new Date(year, month, day) - new Date(2001, 0, 1)) / DAY) % days;
  const nth = (n) => {
    if (months >= 1) return new Date(year, month - (month % months) + n * months);
    return days >= 1
      ? new Date(year, month, day - lead + n * days)
      : new Date(year, month, day, 0, (n * step) / MINUTE);
  };
  for (let n = 0; nth(n) <= to; n++) {
    if (nth(n) >= from && nth(n) > nth(n - 1)) yield nth(n);
  }
}

/** @param {Date} time @param {number} step */
function tickLabel(time, step) {
  if (step >= 30 * DAY) return time.toLocaleDateString([], { month: "short", year: "numeric" });
  const isMidnight = !time.getHours() && !time.getMinutes();
  return isMidnight
    ? time.toLocaleDateString([], { month: "short", day: "numeric" })
    : time.toLocaleTimeString([], { timeStyle: "short" });
}

/** Each label is under its own time, and there are as many as fit. @param {Stretch} stretch */
export function axis(stretch) {
  const width = plotWidth();
  const step =
    TICK_STEPS.find((each) => (width * each) / (stretch.to - stretch.from) >= LABEL_WIDTH) ?? TICK_STEPS.at(-1);
  const tick = (time, text, kind) => {
    const x = `${(100 * placeIn(stretch, time)).toFixed(2)}%`;
    return make(
      "g",
      { class: kind },
      make("line", { x1: x, x2: x, y2: 4 }),
      make("text", { x, y: 16, "text-anchor": "middle" }, text),
    );
  };
  const hasNow = stretch.now >= stretch.from && stretch.now <= stretch.to;
  const pixels = (one, other) => width * Math.abs(placeIn(stretch, one) - placeIn(stretch, other));
  const hasRoom = (time) =>
    pixels(time, stretch.to) > LABEL_WIDTH / 4 && !(hasNow && pixels(time, stretch.now) < LABEL_WIDTH * 0.7);
  const ticks = [...roundTimes(stretch, step)].map((time) => tick(time, hasRoom(time) ? tickLabel(time, step) : ""));
  return make("svg", { class: "axis", "aria-hidden": "true" }, ...ticks, hasNow && tick(stretch.now, "Now", "present"));
}
