"use strict";
// The site's text only ever goes into text nodes, so none of it can become markup.
const BATCH = 100;
const CONTROLS = { search: "", document: "*", show: "all", sort: "path" };
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
// A file with findings that is no page, such as mkdocs.yml, has null for its document.
const files = data.pages.map((page) => ({ ...page, links: [], backlinks: [], findings: [] }));
const isPage = (file) => file.document !== null;
for (const [source, target, count] of data.links) {
  files[source].links.push({ page: files[target], count });
  files[target].backlinks.push({ page: files[source], count });
}
for (const [file, line, severity, clause, rule, message] of data.findings) {
  files[file].findings.push({ line, severity, clause, rule, message });
}

// Each filter keeps whole pages, or some of their findings, or some of their links.
const FILTERS = {
  all: { pages: isPage },
  orphan: { pages: (page) => page.orphan === true },
  unlisted: { pages: (page) => isPage(page) && !page.in_nav },
  error: { findings: (finding) => finding.severity === "error" },
  warning: { findings: (finding) => finding.severity === "warning" },
  clause: { findings: (finding, name) => finding.clause === name },
  rule: { findings: (finding, name) => finding.rule === name },
  elsewhere: { pages: (file) => !isPage(file), findings: () => true },
  to: { links: (link, name) => link.page.document === name },
};
let listed = [];
let selected = null;

const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const total = (items) => items.reduce((sum, item) => sum + (item.count ?? 1), 0);

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

function currentFilter() {
  const [name, argument] = byId("show").value.split(":");
  return { ...FILTERS[name], name, argument };
}

function narrowed(file, filter) {
  const keep = (part) => file[part].filter((item) => filter[part]?.(item, filter.argument) ?? true);
  return { file, findings: keep("findings"), links: keep("links"), backlinks: file.backlinks };
}

function pageLink({ page, count = 1 }) {
  const button = element("button", "", page.title || page.path.split("/").pop());
  button.addEventListener("click", () => {
    select(page);
    remember("pushState");
    byId("detail").focus();
  });
  return [button, count > 1 ? ` (${count} times)` : "", element("small", "", page.path)];
}

function list(title, items, describe) {
  const rows = element("ul", "");
  for (const item of items) rows.append(element("li", "", ...describe(item)));
  return [element("h4", "", `${title} (${total(items).toLocaleString("en")})`), rows];
}

function describeFinding({ line, severity, rule, message }) {
  return [element("span", severity, `${severity} on line ${line}: `), message, element("small", "", rule)];
}

function describe(file) {
  if (!file) return [element("p", "", "Select a page to see its findings, backlinks and links.")];
  // A page that was reached by a link, and is not in the list, is shown whole.
  const shown = listed.find((row) => row.file === file) ?? file;
  const facts = isPage(file) ? [
    data.titles[file.document],
    file.in_nav ? "in the nav" : "not in the nav",
    file.clicks === null ? "not linked from home" : `links from home: ${file.clicks}`,
  ] : ["Not a page"];
  return [
    element("h3", "", file.title || file.path),
    element("small", "", file.path),
    element("p", "", facts.join(" · ")),
    ...list("Findings", shown.findings, describeFinding),
    ...list("Backlinks", shown.backlinks, pageLink),
    ...list("Links", shown.links, pageLink),
  ];
}

function select(file) {
  selected = file;
  byId("detail").replaceChildren(...describe(file));
  byId("detail").scrollTop = 0;
  [...byId("pages").tBodies[0].rows].forEach((row, index) => {
    row.ariaCurrent = listed[index].file === file ? "true" : null;
  });
}

function showMore(count) {
  const body = byId("pages").tBodies[0];
  for (const row of listed.slice(body.rows.length, body.rows.length + count)) {
    const severity = row.findings.some(FILTERS.error.findings) ? "error" : "warning";
    body.append(element("tr", "",
      element("td", "", ...pageLink({ page: row.file })),
      element("td", "figure", total(row.backlinks)),
      element("td", "figure", total(row.links)),
      element("td", `figure ${severity}`, row.findings.length || ""),
    ));
  }
  byId("more").hidden = body.rows.length === listed.length;
}

function refresh() {
  const words = byId("search").value.toLowerCase().split(/\s+/);
  const [filter, inDocument, order] = [currentFilter(), byId("document").value, byId("sort").value];
  const part = ["findings", "links"].find((name) => filter[name]);
  listed = files
    .filter((file) => (inDocument === "*" || file.document === inDocument)
      && (filter.pages?.(file) ?? true)
      && words.every((word) => `${file.title} ${file.path}`.toLowerCase().includes(word)))
    .map((file) => narrowed(file, filter))
    .filter((row) => !part || row[part].length);
  if (order !== "path") listed.sort((a, b) => total(b[order]) - total(a[order]));
  const pages = listed.filter((row) => isPage(row.file)).length;
  byId("count").value = [
    part ? `${counted(total(listed.flatMap((row) => row[part])), part.slice(0, -1))} in ` : "",
    `${pages.toLocaleString("en")} of ${counted(files.filter(isPage).length, "page")}`,
    pages < listed.length ? ` and ${counted(listed.length - pages, "other file")}` : "",
  ].join("");
  byId("pages").tBodies[0].replaceChildren();
  showMore(filter.name === "orphan" ? listed.length : BATCH);
}

// The address holds the whole view, so that Back, a reload and a shared link all restore it.
function remember(how) {
  const view = new URLSearchParams(Object.keys(CONTROLS).map((id) => [id, byId(id).value]));
  if (selected) view.set("page", selected.path);
  history[how](null, "", `#${view}`);
}

function show(view) {
  for (const [id, usual] of Object.entries(CONTROLS)) {
    byId(id).value = view.get(id) ?? usual;
    if (byId(id).selectedIndex === -1) byId(id).value = usual;
  }
  refresh();
  select(files.find((file) => file.path === view.get("page")));
}

for (const button of document.querySelectorAll("[data-show]")) {
  button.addEventListener("click", () => {
    show(new Map(Object.entries(button.dataset)));
    select(listed[0]?.file);
    remember("pushState");
    byId("list-title").focus({ preventScroll: true });
    byId("explorer").scrollIntoView();
  });
}
document.querySelector(".filters").addEventListener("input", () => {
  refresh();
  select(listed.find((row) => row.file === selected)?.file);
  remember("replaceState");
});
byId("more").addEventListener("click", () => {
  const first = byId("pages").tBodies[0].rows.length;
  showMore(BATCH);
  byId("pages").tBodies[0].rows[first].querySelector("button").focus();
});
const restore = () => show(new URLSearchParams(location.hash.slice(1)));
for (const event of ["popstate", "pageshow"]) addEventListener(event, restore);
restore();
