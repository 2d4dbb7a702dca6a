// A picture that had to shrink to fit the page opens at its full size on a tap.
(() => {
  const SMALLEST_LEGIBLE_SCALE = 0.95;

  const dialog = document.createElement("dialog");
  dialog.className = "figure-dialog";
  dialog.innerHTML = `<button type="button" autofocus>Close</button><div tabindex="0"></div>`;
  dialog.addEventListener("click", () => dialog.close());
  document.body.append(dialog);

  function open(image) {
    const { src, alt, naturalWidth } = image;
    dialog.querySelector("div").replaceChildren(Object.assign(new Image(naturalWidth), { src, alt }));
    dialog.setAttribute("aria-label", alt);
    dialog.showModal();
    dialog.querySelector("div").scrollTo(0, 0);
  }

  for (const image of document.querySelectorAll("article img:not(a img)")) {
    const button = document.createElement("button");
    button.type = "button";
    button.className = "figure-zoom";
    button.textContent = "Show at full size";
    button.hidden = true;
    image.after(button);
    for (const target of [image, button]) {
      target.addEventListener("click", () => button.hidden || open(image));
    }
    // This also runs when the picture has loaded, and when its tab is chosen.
    new ResizeObserver(() => {
      button.hidden = image.width >= image.naturalWidth * SMALLEST_LEGIBLE_SCALE;
    }).observe(image);
  }
})();
