"use strict";
const run = JSON.parse(document.getElementById("run").textContent);
const slider = document.getElementById("step");
const stage = document.getElementById("stage");
const steps = document.getElementById("steps");
const [LEFT, RIGHT, TOP, BOTTOM] = [58, 410, 28, 262];

function draw(parent, tag, attributes, text) {
  const node = parent.appendChild(document.createElementNS(stage.namespaceURI, tag));
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text ?? "";
  return node;
}

function mark(x, y, side) {
  if (side < 0) return draw(stage, "circle", { cx: x, cy: y, r: 3, fill: "#1683c4" });
  return draw(stage, "path", { d: `M${x} ${y - 4}l4 7h-8z`, fill: "#dd7a00" });
}

function scale(values, from, to) {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const pad = 0.08 * (most - least) || 1;
  const [low, high] = [least - pad, most + pad];
  return { least, most, low, high, at: (v) => from + ((v - low) / (high - low)) * (to - from) };
}

function drawAxes(x, y) {
  const brief = (value) => Number(value.toPrecision(4));
  draw(stage, "path", { d: `M${LEFT} ${TOP}V${BOTTOM}H${RIGHT}`, fill: "none", stroke: "currentColor" });
  for (const end of ["least", "most"]) {
    draw(stage, "text", { x: x.at(x[end]), y: BOTTOM + 14, "text-anchor": "middle" }, brief(x[end]));
    draw(stage, "text", { x: LEFT - 4, y: y.at(y[end]) + 4, "text-anchor": "end" }, brief(y[end]));
  }
  draw(stage, "text", { x: 234, y: 294, "text-anchor": "middle" }, run.axes[0]);
  draw(stage, "text", { transform: "translate(12 145) rotate(-90)", "text-anchor": "middle" }, run.axes[1]);
  run.classes.forEach((name, k) => {
    mark(LEFT + 4 + 170 * k, 10, 2 * k - 1);
    draw(stage, "text", { x: LEFT + 12 + 170 * k, y: 14 }, name.length > 22 ? name.slice(0, 21) + "…" : name);
  });
}

// The line a·x + b·y + c = 0, from where it crosses the edges of the view.
function drawLine(a, b, c, x, y) {
  const ends = [
    ...[x.low, x.high].map((v) => [v, -(c + a * v) / b]),
    ...[y.low, y.high].map((v) => [-(c + b * v) / a, v]),
  ].filter(([u, v]) => u >= x.low && u <= x.high && v >= y.low && v <= y.high);
  const points = ends.map(([u, v]) => `${x.at(u)},${y.at(v)}`).join(" ");
  draw(stage, "polyline", { id: "line", points, stroke: "currentColor", fill: "none" });
}

function drawStage(k) {
  const w = run.weights[k];
  const score = (row) => row.reduce((sum, value, j) => sum + value * w[j], w.at(-1));
  const points = run.flat ? run.rows : run.rows.map((row, i) => [score(row), run.heights[i]]);
  const x = scale(points.flatMap(([u]) => (run.flat ? [u] : [u, -u])), LEFT, RIGHT);
  const y = scale(points.map(([, v]) => v), BOTTOM, TOP);
  stage.replaceChildren();
  drawAxes(x, y);
  drawLine(...(run.flat ? [w[0], w.length > 2 ? w[1] : 0, w.at(-1)] : [1, 0, 0]), x, y);
  points.forEach(([u, v], i) => mark(x.at(u), y.at(v), run.sides[i]));
  for (const [u, v] of run.added[k].map((i) => points[i])) {
    draw(stage, "circle", { cx: x.at(u), cy: y.at(v), r: 7, fill: "none", stroke: "currentColor" });
  }
}

function addRow(part, tag, cells) {
  const row = part.insertRow();
  for (const textContent of cells) {
    row.append(Object.assign(document.createElement(tag), { textContent, className: "n" }));
  }
  return row;
}

function show() {
  const k = slider.valueAsNumber;
  document.getElementById("now").value = k ? `update ${run.lines[k][0]}` : "the start";
  if (run.rows.length) drawStage(k);
  steps.tBodies[0].replaceChildren();
  const rows = run.lines.slice(Math.max(0, k - 4), k + 1).map((line) => addRow(steps.tBodies[0], "td", line));
  rows.at(-1).style.fontWeight = "bold";
}

addRow(steps.tHead, "th", run.heading);
if (!run.rows.length) stage.remove();
slider.addEventListener("input", show);
document.addEventListener("keydown", (event) => {
  const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (move && event.target !== slider && !event.altKey) {
    slider.valueAsNumber += move;
    show();
  }
});
show();
