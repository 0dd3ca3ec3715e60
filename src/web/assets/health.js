// Says who has fallen silent, and since when, so that old data is never taken for live.

import { make, patch } from "./dom.js";
import { when } from "./words.js";

const [PAUSE_MILLIS, PATIENCE_MILLIS] = [1000, 9000];
const UNSURE = "You may not read the Lease bobbin, so these pages cannot tell whether the operator runs.";
const [alert, doubt] = ["#trouble", "#doubt"].map((name) => document.querySelector(name));
let silences = [];
let refusal = null;

/** @param {{subject: string, since: string | number | null, effect: string}} silence */
const sentence = ({ subject, since, effect }) =>
  `${subject} has ${since ? `been silent since ${when(since)}` : "not been heard from"}. ${effect}`;

function draw() {
  const lines = [...silences.map(sentence), ...(refusal ? [refusal] : [])];
  patch(
    alert,
    lines.map((line) => make("p", {}, line)),
  );
  alert.hidden = !lines.length;
}

/** @param {string | null} text Why the page's own data could not be read, if it could not. */
export function showRefusal(text) {
  refusal = text;
  draw();
}

export async function followHealth() {
  let heardAt = Date.now();
  for (;;) {
    try {
      const response = await fetch(`${location.origin}/data/health`, { signal: AbortSignal.timeout(PATIENCE_MILLIS) });
      const health = await response.json();
      [silences, heardAt] = [[...health.silences], Date.now()];
      doubt.textContent = health.isLeaderHidden ? UNSURE : "";
    } catch {
      silences = [{ subject: "This page's server", since: heardAt, effect: "What is shown is out of date." }];
    }
    draw();
    await new Promise((resume) => setTimeout(resume, PAUSE_MILLIS));
  }
}
