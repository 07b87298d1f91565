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

for (const svg of document.querySelectorAll("svg")) {
  svg.addEventListener("pointerover", ({ target }) => pickOut(svg, isBand(target) ? null : seriesOf(target)));
  svg.addEventListener("pointerleave", () => pickOut(svg, null));
}

for (const button of document.querySelectorAll("figure button")) {
  button.addEventListener("click", () => save(button.closest("figure").querySelector("svg"), button.dataset.file));
}

// Paper can't be unfolded.
addEventListener("beforeprint", () => document.querySelectorAll("details").forEach(details => { details.open = true; }));
