// Shows one launch at a time. Each waits in a <template> until it is chosen. The choice lives in
// the address, so that Back and reload keep it.

let timeline = null;
let shown = null;

function chosen(name) {
  const number = new URLSearchParams(location.search).get(name);
  return document.getElementById(`launch-${number}`) ? number : null;
}

function choose(launch, other) {
  const query = new URLSearchParams({ launch, ...(other ? { with: other } : {}) });
  try {
    history.pushState(null, "", `?${query}`);
  } catch {
    // A mail client's preview has no history.
  }
  return show(launch, other);
}

async function show(launch, other) {
  const fresh = launch !== shown;
  const main = document.querySelector("main");
  if (fresh) {
    shown = launch;
    timeline?.resizes.disconnect();
    timeline = null;
    main.replaceChildren(document.getElementById(`launch-${launch}`).content.cloneNode(true));
    for (const button of document.querySelectorAll("[data-launch]")) {
      button.closest("tr").classList.toggle("chosen", button.dataset.launch === launch);
    }
  }
  compare(launch, other === launch ? null : other);
  const root = main.querySelector(".timeline");
  if (!fresh || !root) return;
  const meta = JSON.parse(root.querySelector(".meta").textContent);
  const events = await Events.load(meta, root.querySelector(".packed").textContent);
  if (!root.isConnected) return;
  timeline = new Timeline(root, events);
  root.classList.add("ready");
  // The line that the address names did not exist when the browser looked for it.
  if (location.hash) location.replace(location.hash);
}

function figuresOf(launch) {
  const source = document.getElementById(`launch-${launch}`).content.querySelector(".named-figures");
  return new Map(JSON.parse(source.textContent).map(([name, ...figure]) => [name, figure]));
}

function compare(launch, other) {
  const section = document.getElementById("comparison");
  for (const button of document.querySelectorAll("[data-compare]")) {
    button.disabled = button.dataset.compare === launch;
    button.setAttribute("aria-pressed", button.dataset.compare === other);
  }
  section.hidden = !other;
  if (!other) return;
  const [ours, theirs] = [figuresOf(launch), figuresOf(other)];
  const percent = { style: "percent", minimumFractionDigits: 1, signDisplay: "always" };
  const row = (tag, ...cells) => element("tr", ...cells.map((text) => element(tag, text)));
  const rows = [...new Set([...ours.keys(), ...theirs.keys()])].map((name) => {
    const [[was, before], [is, after]] = [ours, theirs].map((each) => each.get(name) ?? ["–", 0]);
    const differs = before && after !== null && was !== is;
    return row("td", name, was, is, differs ? (after / before - 1).toLocaleString("en", percent) : "");
  });
  const heading = row("th", "", `Launch ${launch}`, `Launch ${other}`, "Change");
  section.querySelector("table").replaceChildren(heading, ...rows);
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");

function setTheme(dark) {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  timeline?.redraw();
}

prefersDark.addEventListener("change", () => setTheme(prefersDark.matches));
setTheme(prefersDark.matches);

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  const data = button?.dataset ?? {};
  if ("launch" in data) choose(data.launch, chosen("with"));
  if ("compare" in data) choose(shown, button.ariaPressed === "true" ? null : data.compare);
  if ("switchTheme" in data) setTheme(document.documentElement.dataset.theme !== "dark");
  if ("line" in data && timeline) {
    timeline.mark(Number(data.line));
    document.getElementById("timeline").scrollIntoView();
  }
});

if (document.body.dataset.first) {
  const showChosen = () => show(chosen("launch") ?? document.body.dataset.first, chosen("with"));
  addEventListener("popstate", showChosen);
  showChosen();
}
