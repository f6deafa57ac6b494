// The first view: upload a table, or open one.

import { call, get, path } from "./api.js";
import { count, el, fill, notify, number, outcomeBar, progressLine, sleep } from "./dom.js";

const PAGE = 25;

function uploadForm(about, datasets) {
  const dataset = el("input", { value: sessionStorage.getItem("dataset") ?? "uploads", list: "datasets" });
  const settings = el("input.wide", { placeholder: '{"delimiter": ";", "column_types": {"Title": "Q11424"}}' });
  const name = el("input", { placeholder: "the file's name" });
  const fault = el("p.fault", { role: "alert" });
  const prompt = el("strong", {}, "Drop a table here, or choose a file");
  const limit = `${number(about.max_upload_bytes / 1e6)} MB`;

  async function send(file) {
    if (file.size > about.max_upload_bytes) throw new Error(`${file.name} is over this server's limit of ${limit}`);
    const body = new FormData();
    body.set("file", file);
    body.set("settings", settings.value);
    const [set, table] = [dataset.value.trim() || "uploads", name.value.trim() || file.name.replace(/\.\w+(\.gz)?$/, "")];
    sessionStorage.setItem("dataset", set);
    return await call("POST", path`/dataset/${set}/table/csv?table_name=${table}`, body);
  }

  async function upload(files) {
    const waiting = prompt.textContent;
    const accepted = [];
    fault.textContent = "";
    for (const file of [...files]) {
      prompt.textContent = `Sending ${file.name}…`;
      await send(file).then(
        (answer) => accepted.push(answer),
        (error) => fault.append(el("span", {}, error.message)),
      );
    }
    prompt.textContent = waiting;
    picker.value = "";
    const [only, ...others] = accepted.flatMap((each) => each.tableNames);
    if (only && !others.length && !fault.textContent) location.hash = path`#/${accepted[0].datasetName}/${only}`;
    else if (only) form.dispatchEvent(new Event("uploaded"));
  }

  const picker = el("input.unseen", { type: "file", multiple: true, onchange: () => upload(picker.files) });
  const dragging = (over) => (event) => {
    event.preventDefault();
    zone.classList.toggle("over", over);
    if (event.type === "drop") upload(event.dataTransfer.files);
  };
  const zone = el(
    "label.drop",
    { ondragover: dragging(true), ondragleave: dragging(false), ondrop: dragging(false) },
    picker,
    prompt,
    el("span.quiet", {}, `CSV, TSV, Excel, Parquet or JSON Lines, up to ${limit}`),
  );
  const form = el(
    "section.card.upload",
    {},
    zone,
    el(
      "div.row",
      {},
      el("label.field", {}, "Dataset", dataset),
      el("label.field", {}, "Table name", name),
      el("label.field.wide", {}, "Settings, if it needs any", settings),
    ),
    el("datalist", { id: "datasets" }, datasets.map((each) => el("option", { value: each.dataset_name }))),
    fault,
  );
  return form;
}

function deleteButton(what, target, done) {
  const onclick = async () => {
    if (!confirm(`Delete ${what}, with all rows, links and corrections?`)) return;
    await call("DELETE", target);
    notify(`Deleted ${what}`);
    await done();
  };
  return el("button.plain", { onclick, "aria-label": `Delete ${what}` }, "Delete");
}

function tableLine(table, refresh) {
  const { dataset_name: dataset, table_name: name, cells } = table;
  const standing = {
    processing: () => progressLine(table.progress),
    failed: () => el("span.fault", {}, table.error),
    done: () => [
      outcomeBar(cells),
      `${number(cells.matched)} matched · ${number(cells.suggested)} suggested · ${number(cells.not_found)} not found`,
    ],
  };
  return el(
    "li",
    {},
    el("a", { href: path`#/${dataset}/${name}` }, name),
    el("span.quiet.rows", {}, table.total_rows > 0 && count(table.total_rows, "row")),
    el("span.quiet.standing", {}, standing[table.status]()),
    deleteButton(`the table "${name}"`, path`/datasets/${dataset}/tables/${name}`, refresh),
  );
}

export async function showHome(place, signal) {
  const list = el("div");
  const limits = new Map(); // How many tables of each dataset are on show; how many datasets, under null.
  let drawn;

  function more(name, shown, noun) {
    const onclick = () => {
      limits.set(name, shown * 4);
      return refresh();
    };
    return shown === (limits.get(name) ?? PAGE) && el("button.plain", { onclick }, `Show more ${noun}`);
  }

  async function refresh() {
    const { data: datasets } = await get(path`/datasets?limit=${limits.get(null) ?? PAGE}`);
    const names = datasets.map((each) => each.dataset_name);
    const pages = await Promise.all(names.map((n) => get(path`/datasets/${n}/tables?limit=${limits.get(n) ?? PAGE}`)));
    const sections = pages.map(({ dataset, data }, index) =>
      el(
        "section.card.dataset",
        {},
        el(
          "header",
          {},
          el("h2", {}, dataset),
          el("span.quiet", {}, count(datasets[index].total_tables, "table")),
          deleteButton(`the dataset "${dataset}"`, path`/datasets/${dataset}`, refresh),
        ),
        el("ul", {}, data.map((table) => tableLine(table, refresh))),
        more(dataset, data.length, "tables"),
      ),
    );
    // Drawing the same again would take the focus away from whoever is tabbing through it.
    if (drawn !== (drawn = JSON.stringify(pages))) fill(list, sections, more(null, names.length, "datasets"));
    return { datasets, busy: pages.some((page) => page.data.some((table) => table.status === "processing")) };
  }

  let [about, { datasets, busy }] = await Promise.all([get("/"), refresh()]);
  const form = about.upload_refusal
    ? el("p.card.quiet", {}, `Uploads are off. ${about.upload_refusal}.`)
    : uploadForm(about, datasets);
  form.addEventListener("uploaded", refresh);
  fill(place, el("div.home", {}, form, list));
  while (await sleep(busy ? 700 : 4000).then(() => !signal.aborted)) {
    if (!document.hidden) ({ busy } = await refresh().catch(() => ({ busy: false })));
  }
}
