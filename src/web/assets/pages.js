// Each takes what the server gives for its page, and the address's query, and returns the page's nodes.

import { amounts, badge, bar, booked, facts, link, located, make, number, outsideLink, pager, section, table, trend, when } from "./parts.js";

/** @typedef {(data: any, query: URLSearchParams) => Node[]} Page */

/** @param {string} queue */
const inQueue = (queue) => `#applications?${new URLSearchParams({ q: queue })}`;

/** @param {{cluster?: string}} each @param {string} title */
const inCluster = ({ cluster }, title) => (cluster ? `${title} in ${cluster}` : title);

/** @param {{expectedStart?: string, expectedStartBasis?: string}} application */
const expected = ({ expectedStart, expectedStartBasis }) => expectedStart && `${expectedStartBasis === "Bound" ? "by" : "around"} ${when(expectedStart)}`;

/** @type {Page} */
export function queues(found, query) {
  const row = ({ queue, trend: percents }) => {
    const parts = queue.path.split(".");
    const name = make("a", { href: inQueue(queue.path), title: queue.path, "data-place": inCluster(queue, `${queue.path} ${queue.partition}`) }, parts.at(-1));
    const warnings = queue.warnings.map((warning) => make("small", {}, warning));
    const counts = queue.applications && `${queue.applications.running} running, ${queue.applications.pending} waiting`;
    return [
      make("span", {}, "\u2003".repeat(parts.length - 1), name, ...warnings), bar(queue.shares), trend(percents ?? []),
      ...[queue.used, queue.guaranteed, queue.maximum, queue.pending].map(amounts), counts, queue.state && badge(queue.state),
    ];
  };
  const headings = ["Queue", "Share of the partition", "Last 10 minutes", "Used", "Guaranteed", "Maximum", "Pending", "Applications", "State"];
  const legend = { used: "Used", borrowed: "Borrowed", guaranteed: "Guaranteed and idle", maximum: "May borrow" };
  return [
    make("h1", {}, "Queues"),
    make("p", { class: "legend" }, ...Object.entries(legend).map(([kind, text]) => make("span", { class: kind }, text))),
    ...[...Map.groupBy(found.rows, ({ queue }) => inCluster(queue, `Partition ${queue.partition}`))].flatMap(([title, rows]) => [make("h2", {}, title), table(headings, rows.map(row))]),
    pager("queues", found, query),
  ];
}

/** @type {Page} */
export function applications(found, query) {
  const row = (each) => [
    link(`#applications/${each.namespace}/${each.name}${each.cluster ? `?cluster=${each.cluster}` : ""}`, `${each.namespace}/${each.name}`), each.queue, each.user, badge(each.phase),
    ...["pending", "running", "succeeded", "failed"].map((count) => each.containers[count]), each.reason, when(each.createdAt),
    each.position, expected(each) ?? when(each.startedAt),
  ];
  const headings = ["Application", "Queue", "User", "Phase", "Pending", "Running", "Succeeded", "Failed", "Reason", "Created", "Position", "Start"];
  return [make("h1", {}, "Applications"), pager("applications", found, query), located(headings, found.rows, row)];
}

/** @type {Page} */
export function application({ application: own, pods, why }, query) {
  const asks = own.asks.map((ask) => [ask.name, ask.priority, ask.places.join(", ") || "anywhere", amounts(ask.size), ask.count, ask.pending, ask.relax, ask.partition, ask.reason]);
  return [
    make("h1", {}, `${own.namespace}/${own.name} `, badge(own.phase)),
    make("section", { class: "why" }, make("p", {}, why.verdict), facts({ Starts: why.start, Sooner: why.sooner, Needs: why.need, Queue: why.queue, "Held by": why.holders, Nodes: why.nodes, "To unblock": why.remedy, Also: why.others, Waited: why.waited })),
    facts({
      Cluster: query.get("cluster"), Queue: link(inQueue(own.queue), own.queue), User: own.user, Priority: own.priority,
      Containers: Object.entries(own.containers).map(([state, count]) => `${count} ${state}`).join(", "),
      "Outstanding in all": amounts(own.outstanding), Progress: own.progress == null ? null : `${own.progress}%`, "Tracking URL": outsideLink(own.trackingUrl),
      Blacklist: own.blacklistedNodes.join(", "), "Edits refused": own.updateErrors.map((error) => error.message).join(" "),
      Created: when(own.createdAt), Started: when(own.startedAt), "Time limit": own.timeLimit, Deadline: when(own.deadline), Finished: when(own.finishedAt),
    }),
    ...section("Attempts", ["Attempt", "Node", "Placed", "Exit status", "Diagnostics"], own.attempts.map((each) => [each.number, each.node, when(each.placedAt), each.exitStatus, each.diagnostics])),
    ...section("Asks", ["Ask", "Priority", "Place", "Size", "Count", "Outstanding", "Relax", "Partition", "Reason"], asks),
    ...section(
      pods > own.pods.length ? `Containers: the first ${own.pods.length} of ${pods}` : "Containers",
      ["Container", "State", "Node", "Size", "Pod"],
      own.pods.map((pod) => [pod.container, badge(pod.state), pod.node, amounts(pod.size), pod.pod]),
    ),
  ];
}

/** @type {Page} */
export function reservations(found, query) {
  const [from, to] = [found.timeline.from, found.timeline.to].map(Date.parse);
  const axis = () => make("p", { class: "axis" }, ...[0, 1, 2, 3, 4].map((quarter) => make("span", {}, when(from + ((to - from) * quarter) / 4))));
  const row = ({ reservation: own, percents }) => [
    make("span", {}, `${own.namespace}/${own.name}`, make("small", {}, own.message)), own.user, own.phase && badge(own.phase),
    percents && booked("trend wide", percents), when(own.start), when(own.end), own.peak && amounts(own.peak), own.repeatEvery,
  ];
  const headings = ["Reservation", "User", "Phase", "Its part", "Start", "End", "Peak", "Every"];
  const charts = (queue) => found.timeline.plans.filter((plan) => inCluster(plan, plan.queue) === queue).flatMap((plan) => [
    make("p", { class: "legend" }, make("span", { class: "used" }, `Booked in partition ${plan.partition}, out of ${amounts(plan.whole)}`)),
    booked("timeline", plan.percents), axis(),
  ]);
  return [
    make("h1", {}, "Reservations"), pager("reservations", found, query),
    ...[...Map.groupBy(found.rows, ({ reservation }) => inCluster(reservation, reservation.queue))].flatMap(([queue, rows]) => [make("h2", {}, queue), ...charts(queue), table(headings, rows.map(row))]),
  ];
}

/** @type {Page} */
export function nodes(found, query) {
  const fullness = ({ used, allocatable }) => Math.max(...Object.keys(allocatable).map((name) => Math.min(1, number(used[name]) / number(allocatable[name]) || 0)));
  const row = (node) => [
    node.name, badge(node.state), node.partition, node.rack, node.used && bar({ used: fullness(node), guaranteed: 1, maximum: 1 }),
    amounts(node.used), amounts(node.allocatable), node.taints.join(", "),
    node.quarantines.map((each) => `${each.namespace ?? "All namespaces"} until ${new Date(each.until).toLocaleString()}`).join("; "),
  ];
  return [make("h1", {}, "Nodes"), pager("nodes", found, query), located(["Node", "State", "Partition", "Rack", "Fullness", "Used", "Allocatable", "Taints", "Quarantine"], found.rows, row)];
}
