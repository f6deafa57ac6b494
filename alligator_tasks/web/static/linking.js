// What a table is linked to, and how. Each change links it again.

import { graphChoices, NO_GRAPH } from "./lists.js";
import { closeMenus, html, select, when } from "./view.js";

export function linkingMenu(page) {
  const { graph, new_ids: newIds, keep_matches: keeps, synonyms } = page.reading;
  const change = (changes) => {
    closeMenus();
    return page.relink(changes);
  };
  const toggle = (name, isOn, text, isFixed = false) => {
    const click = (event) => {
      event.preventDefault(); // It shows what the server has.
      return change({ [name]: !isOn });
    };
    return html`<label class="toggle"><input type="checkbox" .checked=${isOn} ?disabled=${isFixed} @click=${click} />
      ${text}</label>`;
  };
  const add = (event) => {
    event.preventDefault();
    const words = [...new FormData(event.target).values()].map((each) => String(each).trim());
    event.target.reset();
    return change({ synonyms: [...synonyms, words] });
  };
  const synonym = (words) =>
    html`<span class="chip hint">${words.join(" = ")}
      <button class="plain" aria-label="Drop the synonym ${words[0]}"
        @click=${() => change({ synonyms: synonyms.filter((each) => each !== words) })}>✕</button></span>`;
  const choices = graphChoices(page.about, page.lists);
  if (!choices.some(([value]) => value === (graph ?? ""))) choices.unshift([graph ?? "", "a graph that is not here"]);
  return html`<details class="menu" @toggle=${() => page.loadGraphs()}><summary>Linking</summary><div class="card linking">
    <label class="field">Link to${select("Link to", choices, graph ?? "", (value) => change({ graph: value || null }))}</label>
    ${toggle("new_ids", newIds, "Give new ids to what is not found", graph === NO_GRAPH)}
    ${toggle("keep_matches", keeps, "Keep the matches of unchanged rows")}
    <form class="field synonyms" @submit=${add}>Words that mean the same
      <div class="row"><input name="word" required placeholder="FT" aria-label="Word" />
        <input name="meaning" required placeholder="Foundation Trust" aria-label="Its synonym" />
        <button>Add</button></div></form>
    ${when(synonyms.length, () => html`<div class="row">${synonyms.map(synonym)}</div>`)}
    <p class="quiet small">A change links the table again.</p>
  </div></details>`;
}
