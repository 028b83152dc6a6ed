"use strict";
const run = JSON.parse(document.getElementById("run").textContent);
const slider = document.getElementById("step");
const stage = document.getElementById("stage");
const steps = document.getElementById("steps");
const [LEFT, RIGHT, TOP, BOTTOM] = [62, 354, 6, 240];
const COLOURS = { "-1": "#1683c4", 1: "#dd7a00" };
const SIZE = run.sides.length < 60 ? 4.5 : 2.5;

function draw(parent, tag, attributes, text) {
  const node = parent.appendChild(document.createElementNS(stage.namespaceURI, tag));
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text ?? "";
  return node;
}

function mark(parent, [x, y], side, r) {
  const look = { class: "row", fill: COLOURS[side] };
  if (side < 0) return draw(parent, "circle", { ...look, cx: x, cy: y, r });
  return draw(parent, "path", { ...look, d: `M${x} ${y - 1.3 * r}l${1.3 * r} ${2.3 * r}h${-2.6 * r}z` });
}

function cross(parent, [x, y], r) {
  const d = `M${x - r} ${y - r}l${2 * r} ${2 * r}m0 ${-2 * r}l${-2 * r} ${2 * r}`;
  return draw(parent, "path", { class: "wrong", d, stroke: "#e5383b", "stroke-width": r / 4.5 });
}

function ring(parent, [cx, cy], r) {
  return draw(parent, "circle", { class: "added", cx, cy, r, fill: "none", stroke: "currentColor", "stroke-width": 1.5 });
}

function drawLegend() {
  const entries = [
    [run.classes[0], (key) => mark(key, [0, 0], -1, 4.5)],
    [run.classes[1], (key) => mark(key, [0, 0], 1, 4.5)],
    ["now wrong", (key) => cross(key, [0, 0], 6)],
    ["just added", (key) => ring(key, [0, 0], 6.5)],
  ];
  for (const [name, drawKey] of entries) {
    const entry = document.getElementById("legend").appendChild(document.createElement("span"));
    drawKey(draw(entry, "svg", { viewBox: "-8 -8 16 16" })).removeAttribute("class");
    entry.append(name);
  }
}

function drawAxes(points, onPage) {
  const brief = (value) => Number(value.toPrecision(3));
  draw(stage, "path", { d: `M${LEFT} ${TOP}V${BOTTOM}H${RIGHT}`, fill: "none", stroke: "currentColor" });
  const ends = (values) => new Set([Math.min(...values), Math.max(...values)]);
  const reach = Math.max(...points.map(([u]) => Math.abs(u)));
  for (const u of run.flat ? ends(points.map(([u]) => u)) : new Set([-reach, 0, reach])) {
    draw(stage, "text", { x: onPage([u, 0])[0], y: BOTTOM + 15, "text-anchor": "middle" }, brief(u));
  }
  for (const v of ends(points.map(([, v]) => v))) {
    draw(stage, "text", { x: LEFT - 4, y: onPage([0, v])[1] + 4, "text-anchor": "end" }, brief(v));
  }
  draw(stage, "text", { x: (LEFT + RIGHT) / 2, y: 274, "text-anchor": "middle" }, run.axes[0]);
  draw(stage, "text", { transform: "translate(12 123) rotate(-90)", "text-anchor": "middle" }, run.axes[1]);
}

// The corners of the view and the line's crossings with its edges, in order, each with its score.
function outline([[left, right], [low, high]], score) {
  const corners = [[left, low], [right, low], [right, high], [left, high]];
  return corners.flatMap((p, k) => {
    const q = corners[(k + 1) % 4];
    const [atP, atQ] = [score(p), score(q)];
    const crossing = p.map((value, j) => value + ((q[j] - value) * atP) / (atP - atQ));
    return Math.sign(atP) * Math.sign(atQ) < 0 ? [[p, atP], [crossing, 0]] : [[p, atP]];
  });
}

function drawSides(view, score, onPage) {
  const around = outline(view, score);
  const where = (test) => around.filter(([, height]) => test(height)).map(([p]) => onPage(p)).join(" ");
  const sides = [-1, 1].filter((side) => around.some(([, height]) => side * height > 0));
  for (const side of sides) {
    const id = side < 0 ? "negative-side" : "positive-side";
    draw(stage, "polygon", { id, points: where((height) => side * height >= 0), fill: COLOURS[side], opacity: 0.18 });
  }
  if (sides.length === 2) {
    draw(stage, "polyline", { id: "line", points: where((height) => height === 0), stroke: "currentColor", "stroke-width": 1.5 });
  }
}

function drawStage(k) {
  const w = run.weights[k];
  const score = (row) => w.slice(0, -1).reduce((sum, weight, j) => sum + weight * row[j], w.at(-1));
  const points = run.flat ? run.rows : run.rows.map((row, i) => [score(row), run.heights[i]]);
  const reach = 1.2 * Math.max(...points.map(([u]) => Math.abs(u))) || 1;
  const view = [run.flat ? run.view[0] : [-reach, reach], run.view[1]];
  const share = (value, [low, high]) => (value - low) / (high - low);
  const onPage = ([u, v]) => [LEFT + share(u, view[0]) * (RIGHT - LEFT), BOTTOM - share(v, view[1]) * (BOTTOM - TOP)];
  const edgeOn = w.slice(0, -1).some(Boolean) ? ([u]) => u : () => w.at(-1);

  stage.replaceChildren();
  drawSides(view, run.flat ? score : edgeOn, onPage);
  drawAxes(points, onPage);
  points.forEach((p, i) => mark(stage, onPage(p), run.sides[i], SIZE));
  points.forEach((p, i) => run.wrong[k][i] === "1" && cross(stage, onPage(p), 1.6 * SIZE));
  for (const i of run.added[k]) ring(stage, onPage(points[i]), 2.5 * SIZE + 1);
}

function addRow(part, tag, cells) {
  const row = part.insertRow();
  cells.forEach((textContent, j) => {
    const cell = Object.assign(document.createElement(tag), { textContent, className: "n" });
    cell.dataset.name = run.heading[j];
    row.append(cell);
  });
  return row;
}

function show() {
  const k = slider.valueAsNumber;
  document.getElementById("now").textContent = k ? `update ${run.lines[k][0]}` : "the start";
  document.getElementById("status").textContent = run.status[k];
  if (run.rows.length) drawStage(k);
  steps.tBodies[0].replaceChildren();
  for (let i = Math.max(0, k - 4); i <= k; i++) {
    const [number, ...others] = run.lines[i];
    const row = addRow(steps.tBodies[0], "td", [run.in_cycle[i] ? `${number} ↻` : number, ...others]);
    row.classList.toggle("cycle", run.in_cycle[i]);
    row.classList.toggle("now", i === k);
  }
}

addRow(steps.tHead, "th", run.heading);
drawLegend();
if (!run.rows.length) document.getElementById("picture").remove();
slider.addEventListener("input", show);
// After Back, some browsers put the slider where it was, late and without an input event.
window.addEventListener("pageshow", () => setTimeout(show));
document.addEventListener("keydown", (event) => {
  const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (move && event.target !== slider && !event.altKey && !event.metaKey) {
    slider.valueAsNumber += move;
    show();
  }
});
show();
