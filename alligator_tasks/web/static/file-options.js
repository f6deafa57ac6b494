// The choices of how a file is read, for an upload and for a table that is read again.

import { html, select } from "./view.js";

const HEADER_ROWS = 30;
const OPTIONS = {
  header_row: {
    name: "Header row",
    usual: 1,
    notFor: /\.(parquet|(json|jsonl|ndjson)(\.gz)?)$/i,
    choices: [["0", "none"], ...Array.from({ length: HEADER_ROWS }, (_, row) => [`${row + 1}`, `row ${row + 1}`])],
  },
  encoding: {
    name: "Encoding",
    usual: "utf-8",
    notFor: /\.(parquet|xls[xm])$/i,
    choices: Object.entries({
      "utf-8": "UTF-8",
      "utf-16": "UTF-16",
      cp1252: "Western European",
      cp1250: "Central European",
      cp1251: "Cyrillic",
      cp1253: "Greek",
      cp1254: "Turkish",
      cp1255: "Hebrew",
      cp1256: "Arabic",
      cp1257: "Baltic",
      cp874: "Thai",
      cp932: "Japanese",
      cp949: "Korean",
      gb18030: "Simplified Chinese",
      big5: "Traditional Chinese",
      mac_roman: "Old Macintosh",
      cp850: "DOS",
    }).map(([code, name]) => [code, code.startsWith("utf") ? name : `${name} (${code})`]),
  },
  delimiter: {
    name: "Delimiter",
    usual: ",",
    notFor: /\.(parquet|xls[xm]|(json|jsonl|ndjson)(\.gz)?)$/i,
    choices: [
      [",", "comma"],
      [";", "semicolon"],
      ["\t", "tab"],
      ["|", "bar"],
    ],
  },
};

const inWords = ({ choices }, value) => choices.find(([each]) => each === String(value))?.[1] ?? String(value);

/** How a file was read, as one line. */
export const describeFile = (found) =>
  Object.entries(OPTIONS)
    .map(([name, own]) => `${own.name}: ${inWords(own, found[name] ?? own.usual)}`)
    .join(" · ");

/** `given` has null for what is detected, and `found` says what that was, once it is known. */
export function fileOptions(given, found, change, fileName = "") {
  const fitting = Object.entries(OPTIONS).filter(([, { notFor }]) => !notFor.test(fileName));
  return fitting.map(([name, own]) => {
    const current = String(given[name] ?? "");
    const detected = found && !current ? `detected: ${inWords(own, found[name] ?? own.usual)}` : "detect";
    const choices = [["", detected], ...own.choices];
    if (!choices.some(([value]) => value === current)) choices.push([current, current]);
    const choose = (value) =>
      change({ ...given, [name]: value === "" ? null : name === "header_row" ? Number(value) : value });
    return html`<label class="field">${own.name}${select(own.name, choices, current, choose)}</label>`;
  });
}
