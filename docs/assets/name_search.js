// Puts an API's page first in the search results when the query is its name, in C++ or Python.
// The theme ranks pages by their words, so it favours those that merely use a name often.
(() => {
  const NAMES_PAGE = new URL("../api/names/", document.currentScript.src);
  const MOST_RESULTS = 8;

  // `AscendC::TQue::EnQue<T>()` has the parts AscendC, TQue and EnQue.
  const partsOf = (name) => name.trim().replace(/\s*[<(].*/, "").split(/::|\./);
  // SetFlag and set_flag fold to the same word.
  const folded = (part) => part.replaceAll("_", "").toLowerCase();
  const NAMESPACES = new Set(["asc", "ascendc", "ascendkit"]);

  function withoutNamespace(parts) {
    return parts.length > 1 && NAMESPACES.has(folded(parts[0])) ? parts.slice(1) : parts;
  }

  async function loadNames() {
    const html = await (await fetch(NAMES_PAGE)).text();
    const page = new DOMParser().parseFromString(html, "text/html");
    return [...page.querySelectorAll("article :is(li, tr) code")].flatMap((code) => {
      const link = code.closest("a") ?? code.closest("li, tr").querySelector("a");
      if (!link) return [];
      const name = code.textContent;
      const url = new URL(link.getAttribute("href"), NAMES_PAGE);
      return [{ name, url, parts: withoutNamespace(partsOf(name)) }];
    });
  }

  // 0 if the name does not end in the query. The whole name beats a member, and then exact spelling.
  function fit(query, parts) {
    const tail = parts.slice(-query.length);
    if (tail.map(folded).join() !== query.map(folded).join()) return 0;
    const isWhole = parts.length === query.length;
    return 1 + 2 * (tail.join() === query.join()) + isWhole;
  }

  function bestForEachPage(names, text) {
    const query = withoutNamespace(partsOf(text));
    const found = names.map((entry) => ({ ...entry, score: fit(query, entry.parts) }));
    const pages = new Map();
    for (const entry of found.filter(({ score }) => score).sort((a, b) => b.score - a.score)) {
      if (!pages.has(entry.url.pathname)) pages.set(entry.url.pathname, entry);
    }
    return [...pages.values()].slice(0, MOST_RESULTS);
  }

  // The theme's own markup, so that its styles and keys work. Enter takes the highest score.
  function result({ name, url }, rank) {
    const item = document.createElement("li");
    item.className = "md-search-result__item";
    item.innerHTML = `<a class="md-search-result__link" tabindex="-1">
      <article class="md-search-result__article md-typeset" data-md-score="${1e12 - rank}">
        <div class="md-search-result__icon md-icon"></div><h1></h1><p></p>
      </article></a>`;
    item.querySelector("a").href = url;
    item.querySelector("h1").textContent = name;
    const path = url.pathname.slice(new URL("..", NAMES_PAGE).pathname.length);
    item.querySelector("p").textContent = ["API Reference", ...path.split("/").filter(Boolean)].join(" › ");
    return item;
  }

  const input = document.querySelector(".md-search__input");
  const list = document.createElement("ol");
  list.className = "md-search-result__list name-results";
  document.querySelector(".md-search-result__list").before(list);

  let names;
  async function update() {
    // Without the list, as when the connection has dropped, the theme's search still works.
    names ??= loadNames().catch(() => ((names = undefined), []));
    const known = await names;
    list.replaceChildren(...(input.value ? bestForEachPage(known, input.value) : []).map(result));
  }
  input.addEventListener("input", update);
  input.addEventListener("focus", update);
  input.form.addEventListener("reset", () => list.replaceChildren());
})();
