"use strict";
// The site's text only ever goes into text nodes, so none of it can become markup.
const BATCH = 100;
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const pages = data.pages.map((page) => ({ ...page, links: [], backlinks: [], findings: [] }));
for (const [source, target] of data.links) {
  pages[source].links.push(pages[target]);
  pages[target].backlinks.push(pages[source]);
}
for (const [page, line, severity, rule, message] of data.findings) {
  pages[page].findings.push({ line, severity, rule, message });
}

const FILTERS = {
  all: () => true,
  orphan: (page) => page.orphan,
  unlisted: (page) => !page.in_nav,
  error: (page) => page.errors > 0,
  warning: (page) => page.warnings > 0,
  to: (page, name) => page.links.some((target) => target.document === name),
  rule: (page, name) => page.findings.some((finding) => finding.rule === name),
};
let listed = [];

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

function pageLink(page) {
  const button = element("button", "", page.title || page.path.split("/").pop());
  button.addEventListener("click", () => select(page));
  return [button, element("small", "", page.path)];
}

function list(title, items, describe) {
  const rows = element("ul", "");
  for (const item of items) rows.append(element("li", "", ...describe(item)));
  return [element("h4", "", `${title} (${items.length.toLocaleString("en")})`), rows];
}

function describeFinding({ line, severity, rule, message }) {
  return [element("span", severity, `${severity} on line ${line}: `), message, element("small", "", rule)];
}

function select(page) {
  const facts = [
    data.titles[page.document],
    page.in_nav ? "in the nav" : "not in the nav",
    page.clicks === null ? "not linked from home" : `links from home: ${page.clicks}`,
  ];
  byId("detail").replaceChildren(
    element("h3", "", page.title),
    element("small", "", page.path),
    element("p", "", facts.join(" · ")),
    ...list("Findings", page.findings, describeFinding),
    ...list("Backlinks", page.backlinks, pageLink),
    ...list("Links", page.links, pageLink),
  );
  byId("detail").scrollTop = 0;
  byId("detail").scrollIntoView({ block: "nearest" });
  [...byId("pages").tBodies[0].rows].forEach((row, index) => {
    row.ariaCurrent = listed[index] === page ? "true" : null;
  });
}

function showMore() {
  const body = byId("pages").tBodies[0];
  for (const page of listed.slice(body.rows.length, body.rows.length + BATCH)) {
    const severity = page.errors ? "error" : "warning";
    body.append(element("tr", "",
      element("td", "", ...pageLink(page)),
      element("td", "figure", page.backlinks.length),
      element("td", "figure", page.links.length),
      element("td", `figure ${severity}`, page.findings.length || ""),
    ));
  }
  byId("more").hidden = body.rows.length === listed.length;
}

function refresh() {
  const words = byId("search").value.toLowerCase().split(/\s+/);
  const [filter, argument] = byId("show").value.split(":");
  const [inDocument, order] = [byId("document").value, byId("sort").value];
  listed = pages.filter((page) =>
    (inDocument === "*" || page.document === inDocument)
    && FILTERS[filter](page, argument)
    && words.every((word) => `${page.title} ${page.path}`.toLowerCase().includes(word)));
  if (order !== "path") listed.sort((a, b) => b[order].length - a[order].length);
  byId("count").value = `${listed.length.toLocaleString("en")} of ${pages.length.toLocaleString("en")} pages`;
  byId("pages").tBodies[0].replaceChildren();
  showMore();
}

for (const button of document.querySelectorAll("[data-show]")) {
  button.addEventListener("click", () => {
    byId("search").value = "";
    byId("document").value = button.dataset.document ?? "*";
    byId("show").value = button.dataset.show;
    refresh();
    if (listed.length) select(listed[0]);
    byId("explorer").scrollIntoView();
  });
}
document.querySelector(".filters").addEventListener("input", refresh);
byId("more").addEventListener("click", showMore);
refresh();
