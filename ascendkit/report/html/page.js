// Shows one launch at a time. Each waits in a <template> until it is chosen.

let timeline = null;

async function showLaunch(number) {
  const main = document.querySelector("main");
  timeline?.resizes.disconnect();
  timeline = null;
  main.replaceChildren(document.getElementById(`launch-${number}`).content.cloneNode(true));
  for (const button of document.querySelectorAll("[data-launch]")) {
    button.closest("tr").classList.toggle("chosen", button.dataset.launch === String(number));
  }
  const root = main.querySelector(".timeline");
  if (!root) return;
  const meta = JSON.parse(root.querySelector(".meta").textContent);
  const events = await Events.load(meta, root.querySelector(".packed").textContent);
  if (!root.isConnected) return;
  timeline = new Timeline(root, events);
  root.classList.add("ready");
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");

function setTheme(dark) {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  timeline?.redraw();
}

prefersDark.addEventListener("change", () => setTheme(prefersDark.matches));
setTheme(prefersDark.matches);

document.addEventListener("click", ({ target }) => {
  const data = target.closest("button")?.dataset ?? {};
  if ("launch" in data) showLaunch(data.launch);
  if ("switchTheme" in data) setTheme(document.documentElement.dataset.theme !== "dark");
  if ("site" in data && timeline) {
    timeline.mark(Number(data.site));
    document.getElementById("timeline").scrollIntoView();
  }
});

if (document.body.dataset.first) showLaunch(document.body.dataset.first);
