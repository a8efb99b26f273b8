// Words and numbers for people to read.

/** The states of a cell, gravest first. Those before "failed" are findings. */
export const states = new Map([
  ["violation", { label: "violation", title: "Violations", meaning: "The API's contract forbids this." }],
  [
    "contract_gap",
    { label: "contract gap", title: "Contract gaps", meaning: "The API's contract is silent or disputed." },
  ],
  ["weak", { label: "weak", title: "Weak behaviour", meaning: "The API's contract allows this." }],
  [
    "allowed_fault",
    {
      label: "allowed fault",
      title: "Allowed faults",
      meaning: "The test provokes this, and the API's contract allows it.",
    },
  ],
  ["observed", { label: "observed", title: "Observed", meaning: "Not judged against a contract." }],
  ["failed", { label: "failed", title: "Failures", meaning: "The runner broke down." }],
  [
    "clean",
    {
      label: "clean",
      title: "Clean",
      meaning: "Forbidden, and its rounds rule out the rate at which a control hit at the same settings.",
    },
  ],
  ["not_seen", { label: "not seen", title: "Not seen", meaning: "That is not a pass." }],
  [
    "inconclusive",
    { label: "inconclusive", title: "Inconclusive", meaning: "No round was live, so nothing was tested." },
  ],
  ["interrupted", { label: "interrupted", title: "Interrupted", meaning: "It did not have its turn." }],
  ["unsupported", { label: "unsupported", title: "Unsupported", meaning: "This target cannot run the case." }],
]);

/** @param {string} state */
export const labelOf = (state) => states.get(state)?.label ?? state;

/** @param {number} number */
export const grouped = (number) => number.toLocaleString("en");

/** @type {(number: number, noun: string) => string} */
export const counted = (number, noun) => `${grouped(number)} ${noun}${number === 1 ? "" : "s"}`;

export const rough = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 }).format;

/**
 * Never rounded to 0% or 100%.
 * @param {number} share
 */
export function percent(share) {
  if (share > 0.99 && share < 1) return "over 99%";
  if (share > 0 && share < 1e-5) return `1 in ${rough(1 / share)}`;
  return `${Number((100 * share).toPrecision(2))}%`;
}

/** @param {number} bytes */
export function sizeText(bytes) {
  const power = [3, 2, 1].find((each) => bytes > 0 && bytes % 1024 ** each === 0) ?? 0;
  return `${grouped(bytes / 1024 ** power)} ${["B", "KiB", "MiB", "GiB"][power]}`;
}

/** @param {number} ns */
export function timeText(ns) {
  const power = [2, 1].find((each) => Math.abs(ns) >= 1000 ** each) ?? 0;
  return `${Number((ns / 1000 ** power).toPrecision(3))} ${["ns", "µs", "ms"][power]}`;
}

/** @param {[string, unknown][]} pairs */
export const pairsText = (pairs) => pairs.map(([name, value]) => `${name}=${value}`).join(" ");

/** @type {(text: string, length: number) => string} */
export const clipped = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);
