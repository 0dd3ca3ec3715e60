// Which page each address shows.

import { make } from "./dom.js";
import { application, applications } from "./pages/applications.js";
import { charts, history, record, usage } from "./pages/history.js";
import { node, nodes } from "./pages/nodes.js";
import { queues } from "./pages/queues.js";
import { reservations } from "./pages/reservations.js";
import { schedule } from "./pages/schedule.js";
import { link } from "./parts.js";

const NAME = "[a-z0-9][-a-z0-9.]*";

/** A page of the past is a query of the database, so it is read less often. */
const PAGES = [
  { path: "queues", draw: queues, hasSearch: true, filters: ["queue", "partition"] },
  { path: "schedule", draw: schedule, filters: ["partition"] },
  { path: "applications", draw: applications, hasSearch: true, filters: ["queue", "user", "state", "node"] },
  { path: `applications/${NAME}/${NAME}`, draw: application },
  { path: "reservations", draw: reservations, hasSearch: true, filters: ["queue", "user", "state"] },
  { path: "nodes", draw: nodes, hasSearch: true, filters: ["partition", "state"] },
  { path: `nodes/${NAME}`, draw: node },
  { path: "history", draw: history, isPast: true, hasSearch: true, filters: ["queue", "user"] },
  { path: "history/\\w+", draw: record, isPast: true },
  { path: "usage", draw: usage, isPast: true, hasSearch: true, filters: ["queue", "user"] },
  { path: "charts", draw: charts, isPast: true, hasSearch: true, filters: ["queue"] },
];

const hasPast = document.querySelector("nav a[href='#history']") != null;

/** @param {string} path */
export const pageAt = (path) =>
  PAGES.find((page) => new RegExp(`^${page.path}$`).test(path) && (hasPast || !page.isPast));

/** @param {string} why */
export const notFound = (why) => [
  make("h1", {}, "Not found"),
  make("p", {}, why, " ", link("#queues", "Go to the queues.")),
];
