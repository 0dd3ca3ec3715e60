// The pages that only `bobbin server` has: what ran, who used how much, and each queue over time.

import { badge, bar, facts, link, located, make, outsideLink, section, table, when } from "./parts.js";

/** @typedef {(data: any, query: URLSearchParams) => Node[]} Page */

const UNITS = { d: 86_400, h: 3600, m: 60, s: 1 };
const SPANS = { "6h": "6 hours", "2d": "2 days", "7d": "A week", "30d": "30 days", "365d": "A year" };
const RESULTS = { "": "All", Succeeded: "Succeeded", Failed: "Failed", Killed: "Killed", Deleted: "Deleted", Incomplete: "Incomplete" };
const TEAMS = { queue: "By queue", user: "By user", namespace: "By namespace", "queue,user": "By queue and user" };

/** In its two largest units at most. @param {number} seconds */
function span(seconds) {
  const sizes = Object.entries(UNITS);
  const [[unit, size], [next, step] = ["", 1]] = sizes.slice(sizes.findIndex(([, each]) => seconds >= each));
  const rest = Math.floor((seconds % size) / step);
  return `${Math.floor(seconds / size)}${unit}${rest ? rest + next : ""}`;
}

/** @param {string} resource */
const isBytes = (resource) => /^(memory|ephemeral-storage|hugepages-.*)$/.test(resource);

/** @param {number} amount */
const rounded = (amount) => amount.toLocaleString([], Math.abs(amount) < 1 ? { maximumSignificantDigits: 2 } : { maximumFractionDigits: 1 });

/** @param {Record<string, number>} seconds */
const used = (seconds) => Object.entries(seconds).map(([name, count]) => `${rounded(count / 3600 / (isBytes(name) ? 1024 : 1))} ${name}${isBytes(name) ? " GiB" : ""}-hours`).join(", ");

/** @param {Record<string, number>} waited */
const waits = (waited) => Object.entries(waited).sort((one, other) => other[1] - one[1]).map(([reason, seconds]) => `${span(seconds)} as ${reason}`).join(", ");

/** The same page, with these parts of its address changed. @param {string} path @param {URLSearchParams} query @param {Record<string, string>} changes */
const changed = (path, query, changes) => `#${path}?${new URLSearchParams({ ...Object.fromEntries(query), ...changes })}`;

/** A link for each value. @param {string} path @param {URLSearchParams} query @param {string} name @param {Record<string, string>} values @param {string} chosen */
function choices(path, query, name, values, chosen) {
  const links = Object.entries(values).map(([value, text]) => Object.assign(link(changed(path, query, { [name]: value, ...(query.has("before") ? { before: "" } : {}) }), text), { ariaCurrent: value === chosen ? "true" : null }));
  return make("p", { class: "pager" }, ...links);
}

/** @type {Page} */
export function history({ rows, next }, query) {
  const row = (each) => [
    link(`#history/${each.id}`, `${each.namespace}/${each.name}`), each.queue, each.user, badge(each.phase), each.reason,
    when(each.createdAt), when(each.finishedAt ?? each.deletedAt), waits(each.waited), used(each.resourceSeconds),
  ];
  const headings = ["Application", "Queue", "User", "Result", "Reason", "Created", "Ended", "Waited", "Used"];
  const newest = query.get("before") ? link(changed("history", query, { before: "" }), "Newest") : null;
  const pager = make("p", { class: "pager" }, rows.length ? "Those that ended last come first." : "None found.", newest, next && link(changed("history", query, { before: next }), "Older"));
  return [make("h1", {}, "History"), choices("history", query, "result", RESULTS, query.get("result") ?? ""), pager, located(headings, rows, row)];
}

/** @type {Page} */
export function record(own) {
  const doubt = own.incomplete ? [make("p", { role: "alert" }, "This record is incomplete: some of what it did was not seen.")] : [];
  return [
    make("h1", {}, `${own.namespace}/${own.name} `, badge(own.phase)), ...doubt,
    facts({
      Id: own.id, Cluster: own.cluster, Queue: own.queue, User: own.user, Reason: [own.reason, own.message].filter(Boolean).join(". "),
      Created: when(own.createdAt), Started: when(own.startedAt), Finished: when(own.finishedAt), Deleted: when(own.deletedAt), "Last seen": when(own.lastSeenAt),
      Waited: waits(own.waited), Used: used(own.resourceSeconds), "Lost to preemption": used(own.preemptedResourceSeconds),
      "Tracking URL": outsideLink(own.trackingUrl), "Endings not seen": own.endingsMissed || null,
    }),
    ...section("Waits", ["Since", "For", "Reason", "Message"], (own.waits ?? []).map((each) => [when(each.since), span(each.seconds), each.reason, each.message])),
    ...section("Moves", ["At", "From", "To"], (own.moves ?? []).map((each) => [when(each.at) ?? "unknown", each.from, each.to])),
    ...section("Attempts", ["Attempt", "Node", "Placed", "Exit status", "Diagnostics"], (own.attempts ?? []).map((each) => [each.number, each.node, when(each.placedAt), each.exitStatus, each.diagnostics])),
    ...section("Containers that ended badly", ["Container", "Node", "Ended by", "Exit status", "Diagnostics"], (own.failedContainers ?? []).map((each) => [each.container, each.node, when(each.endedBy), each.exitStatus, each.diagnostics])),
  ];
}

/** @type {Page} */
export function usage({ from, to, by, rows, gaps }, query) {
  const start = new Date(from);
  const month = (offset) => new Date(Date.UTC(start.getUTCFullYear(), start.getUTCMonth() + offset)).toISOString();
  const resources = [...new Set(rows.flatMap((row) => Object.keys(row.hours)))].sort();
  const cpu = (row) => row.hours.cpu ?? 0;
  const whole = rows.reduce((sum, row) => sum + cpu(row), 0) || 1;
  const row = (each) => [
    ...by.map((name) => each[name]), bar({ used: cpu(each) / whole, guaranteed: 1, maximum: 1 }), ...resources.map((name) => rounded(each.hours[name] ?? 0)),
    rounded(each.preemptedHours.cpu ?? 0), each.incomplete ? badge("Incomplete") : null,
  ];
  const headings = [...by.map((name) => name[0].toUpperCase() + name.slice(1)), "Share of the cpu", ...resources.map((name) => `${name}${isBytes(name) ? " GiB" : ""}-hours`), "cpu-hours preempted", "Record"];
  const csv = make("a", { href: `/data/usage?${new URLSearchParams({ ...Object.fromEntries(query), format: "csv" })}`, download: "usage.csv", "data-place": "CSV" }, "CSV");
  const other = (offset, text) => link(changed("usage", query, { from: month(offset), to: month(offset + 1) }), text);
  return [
    make("h1", {}, "Usage"), choices("usage", query, "by", TEAMS, by.join()),
    make("p", { class: "pager" }, `From ${from} until ${to}.`, other(-1, "Earlier month"), other(1, "Later month"), csv),
    table(headings, rows.toSorted((one, next) => cpu(next) - cpu(one)).map(row)),
    ...gaps.map((gap) => make("p", { role: "alert" }, `Nothing was being recorded${gap.cluster ? ` of ${gap.cluster}` : ""} from ${when(gap.from)} until ${when(gap.to)}.`)),
  ];
}

/** @param {{queue: string, cluster: string, since: number, step: number, levels: any[]}} own @param {string} resource */
function chart({ queue, cluster, since, step, levels }, resource) {
  const most = (height) => Math.max(0, ...levels.filter(Boolean).map(height));
  // A backlog can be thousands of times the queue, and would flatten the rest.
  const [held, wanted] = [most((level) => Math.max(level.used, level.guaranteed)), most((level) => level.used + level.pending)];
  const top = Math.max(held, Math.min(wanted, 3 * held || wanted));
  const steps = (height) => levels.map((level, at) => (level ? `M${at},100V${100 - (100 * Math.min(top, height(level))) / (top || 1)}h1V100` : "")).join("");
  const line = levels.map((level, at) => (level ? `M${at},${100 - (100 * level.guaranteed) / (top || 1)}h1` : "")).join("");
  const amount = (size) => (isBytes(resource) ? `${rounded(size / 2 ** 30)} GiB` : `${rounded(size)} ${resource}`);
  return [
    make("h2", {}, `${queue}${cluster ? ` in ${cluster}` : ""}, up to ${amount(top)}${wanted > top ? `, of ${amount(wanted)} wanted` : ""}`),
    make(
      "svg",
      { class: "timeline", viewBox: `0 -2 ${levels.length} 102`, preserveAspectRatio: "none", role: "img", "aria-label": `${resource} of ${queue} over time` },
      make("path", { class: "wanted", d: steps((level) => level.used + level.pending) }), make("path", { class: "used", d: steps((level) => level.used) }), make("path", { class: "guarantee", d: line }),
    ),
    make("p", { class: "axis" }, ...[0, 0.5, 1].map((part) => make("span", {}, when(1000 * (since + step * levels.length * part))))),
  ];
}

/** @type {Page} */
export function charts({ resource, resources, total, charts: all }, query) {
  const legend = { used: "Used", wanted: "Waiting", guarantee: "Guarantee" };
  const count = total > all.length ? `The first ${all.length} of ${total} queues. Filter to see others.` : all.length ? null : "None found that you may see.";
  return [
    make("h1", {}, "Charts"), choices("charts", query, "span", SPANS, query.get("span") ?? "6h"),
    choices("charts", query, "resource", Object.fromEntries(resources.map((name) => [name, name])), resource),
    make("p", { class: "legend" }, ...Object.entries(legend).map(([kind, text]) => make("span", { class: kind }, text)), count),
    ...all.flatMap((each) => chart(each, resource)),
  ];
}
