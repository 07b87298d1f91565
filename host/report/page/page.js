"use strict";

// Each series has a colour of its own, and the rest of a plot is grey.
function seriesOf(element) {
  const paint = element.style.stroke || element.style.fill;
  const [red, green, blue] = paint.match(/\d+/g) ?? [];
  return red === green && green === blue ? null : paint;
}

function isBand(element) {
  return element.style.fillOpacity !== "";
}

// Pointing at a curve, or at its name, fades the others.
function pickOut(svg, series) {
  for (const element of svg.querySelectorAll("path, text")) {
    const own = seriesOf(element);
    element.classList.toggle("faded", series !== null && own !== null && own !== series);
    element.classList.toggle("picked", series !== null && own === series && isBand(element));
  }
}

function save(svg, name) {
  const link = document.createElement("a");
  const text = new XMLSerializer().serializeToString(svg);
  link.href = URL.createObjectURL(new Blob([text], { type: "image/svg+xml" }));
  link.download = name;
  link.click();
}

for (const figure of document.querySelectorAll("figure")) {
  const svg = figure.querySelector("svg");
  const button = figure.querySelector("button");
  svg.addEventListener("pointerover", ({ target }) => pickOut(svg, isBand(target) ? null : seriesOf(target)));
  svg.addEventListener("pointerleave", () => pickOut(svg, null));
  button.addEventListener("click", () => save(svg, button.dataset.file));
}
