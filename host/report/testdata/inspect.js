// What the browser test asks of a page.

document.querySelectorAll("details").forEach(details => { details.open = true; });

const lossPlot = document.querySelector("#plot-task-1-train-loss-steps svg");

// A legend's names are the only text in colour.
const legend = svg => [...svg.querySelectorAll("text")].filter(text => text.style.fill !== "");

// unreadableText lists the text of plots that is cut off, tiny, or on top of other text.
const unreadableText = () => [...document.querySelectorAll("svg")].flatMap(svg => {
  const frame = svg.getBoundingClientRect();
  const texts = [...svg.querySelectorAll("text")].map(text => [text.textContent, text.getBoundingClientRect()]);
  const overlap = (a, b) => a !== b && a.left < b.right && b.left < a.right && a.top + 2 < b.bottom && b.top + 2 < a.bottom;
  const outside = box => box.left < frame.left - 1 || box.right > frame.right + 1 || box.top < frame.top - 1 || box.bottom > frame.bottom + 1;
  return texts
    .filter(([, box]) => outside(box) || Math.max(box.width, box.height) < 9 || texts.some(([, other]) => overlap(box, other)))
    .map(([text]) => `${svg.parentNode.id}: ${text}`);
});

// point sends a pointer event, and lists the names that are then at full strength.
const point = (element, type) => {
  element.dispatchEvent(new PointerEvent(type, { bubbles: true }));
  return legend(lossPlot).filter(text => getComputedStyle(text).opacity === "1").map(text => text.textContent);
};

// savedFile presses a plot's button, and gives the name of the file that it offers.
const savedFile = svg => {
  let name;
  HTMLAnchorElement.prototype.click = function () { name = this.href.startsWith("blob:") && this.download; };
  svg.parentNode.querySelector("button").click();
  return name;
};
