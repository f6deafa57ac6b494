// How a table is read, and the choices that change it. Each change links the table again.

import { classOf, columnName } from "./cells.js";
import { describeFile, fileOptions } from "./file-options.js";
import { closeMenus, html, nothing, select, when } from "./view.js";

const OWN_CHOICES = [
  ["NE name", "entities"],
  ["NE list", "lists of entities"],
  ["NE text", "texts that name an entity"],
  ["NE identifier", "identifiers of entities"],
  ["LIT value", "values"],
  ["IGNORED", "ignored"],
];
const BELONGING = {
  part: "part of the name in",
  identifier: "identifier of",
  kind: "kind of",
  latitude: "latitude, with",
  longitude: "longitude, with",
};

/** A choice is a class, a role and the column that it belongs to, with spaces between. */
function currentChoice(table, column) {
  const [kind, { role, of }] = [classOf(table, column), table.columns[column]];
  if (kind === "IGNORED") return kind;
  if (role === "latitude") return `LIT latitude ${table.columns.findIndex((each) => each.of === column)}`;
  if (of !== null) return `${kind} ${role} ${of}`;
  return kind === "NE" && role === "value" ? "NE name" : `${kind} ${role}`;
}

function choicesFor(table, column) {
  const { NE: linked, LIT: values } = table.classified_columns;
  const others = (columns) => columns.map(Number).filter((each) => each !== column);
  const choice = (role, of) => [`LIT ${role} ${of}`, `${BELONGING[role]} ${columnName(table, of)}`];
  const owned = others(Object.keys(linked)).flatMap((of) =>
    ["part", "identifier", "kind"].map((role) => choice(role, of)),
  );
  const mayBeAngle = (each) =>
    values[each] === "NUMBER" || classOf(table, each) === "IGNORED" || /itude$/.test(table.columns[each].role);
  const angles = mayBeAngle(column) ? others(Object.keys(values).filter(mayBeAngle)) : [];
  const belonging = [...owned, ...angles.flatMap((of) => [choice("latitude", of), choice("longitude", of)])];
  const current = currentChoice(table, column);
  const isOffered = [...OWN_CHOICES, ...belonging].some(([value]) => value === current);
  const own = isOffered ? OWN_CHOICES : [...OWN_CHOICES, [current, table.columns[column].reading]];
  return belonging.length ? [...own, ["Belongs to another column", belonging]] : own;
}

function withChoice(table, column, choice) {
  const [kind, role, of] = choice.split(" ");
  const { NE, LIT, IGNORED } = structuredClone(table.classified_columns);
  const [before, classes] = [
    classOf(table, column),
    { NE, LIT, IGNORED: IGNORED.filter((each) => each !== String(column)), rest: "LIT" }, // Its form is then detected.
  ];
  if (before !== "IGNORED" && before !== kind) delete classes[before][column];
  if (kind === "IGNORED") classes.IGNORED.push(column);
  else if (kind === "NE") classes.NE[column] ??= "OTHER";
  if (role === "latitude" || role === "longitude") {
    const [north, east] = role === "latitude" ? [column, Number(of)] : [Number(of), column];
    return { ...classes, roles: { [north]: { role: "latitude" }, [east]: { role: "longitude", of: north } } };
  }
  // The linker works out whether newly linked entities come as names, lists or codes.
  const isOpen = kind === "IGNORED" || (role === "name" && before !== "NE");
  return { ...classes, roles: isOpen ? {} : { [column]: { role, of: of ? Number(of) : null } } };
}

/** Under a column's name: what it holds, and the types that a hint holds it to. */
export function columnReading(page, column) {
  const { table, reading } = page;
  const choose = (choice) => page.relink({ classified_columns: withChoice(table, column, choice) });
  const { [column]: hinted, ...otherHints } = reading?.column_types ?? {};
  const name = columnName(table, column);
  const hint = () =>
    html`<span class="chip hint">only ${hinted.join(", ")}
      <button class="plain" aria-label="Drop the type hint of ${name}" title="Drop this hint"
        @click=${() => page.relink({ column_types: otherHints })}>✕</button></span>`;
  return html`${select(`What ${name} holds`, choicesFor(table, column), currentChoice(table, column), choose)}
    ${when(hinted, hint)}`;
}

export function readingMenu(page) {
  const { file_name: file, given, found } = page.reading;
  const choose = (options) => {
    closeMenus();
    return page.relink({ file: options });
  };
  const options = fileOptions(given, page.table.version && found, choose, file ?? "");
  if (!options.length) return nothing;
  const choices = () =>
    html`${options}
      <p class="quiet small">A change reads ${file} again, and works out its columns afresh.</p>`;
  const fixed = () =>
    html`<p>${describeFile(found)}</p>
      <p class="quiet small">The server does not have this table's file. Change these where the table is read.</p>`;
  return html`<details class="menu"><summary>File</summary>
    <div class="card file">${file ? choices() : fixed()}</div></details>`;
}
