"use strict";
const run = JSON.parse(document.getElementById("run").textContent);
const slider = document.getElementById("step");
const stage = document.getElementById("stage");
const steps = document.getElementById("steps");
const [RIGHT, TOP, BOTTOM] = [354, 6, 240];
const DIGIT = 7.7; // the width of one, in the labels of the axes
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
  return draw(parent, "path", { class: "wrong", d, stroke: "#e5383b", "stroke-width": 1.4 });
}

function ring(parent, [cx, cy], r) {
  return draw(parent, "circle", { class: "added", cx, cy, r, fill: "none", stroke: "currentColor", "stroke-width": 1.5 });
}

function drawLegend(k) {
  document.getElementById("legend").replaceChildren();
  const entries = [
    [run.classes[0], (key) => mark(key, [0, 0], -1, 4.5)],
    [run.classes[1], (key) => mark(key, [0, 0], 1, 4.5)],
    ["now wrong", (key) => cross(key, [0, 0], 6)],
    [run.moves[k], (key) => ring(key, [0, 0], 6.5)],
  ];
  for (const [name, drawKey] of entries.filter(([name]) => name)) {
    const entry = document.getElementById("legend").appendChild(document.createElement("span"));
    drawKey(draw(entry, "svg", { viewBox: "-8 -8 16 16" })).removeAttribute("class");
    entry.append(name);
  }
}

// Each with as many digits as it takes to be right to a thousandth of the axis.
function labelled(values) {
  const span = Math.max(...values) - Math.min(...values);
  return [...new Set(values)].map((value) => {
    let digits = String(value).length <= 7 ? 7 : 3;
    while (digits < 17 && Math.abs(Number(value.toPrecision(digits)) - value) > span / 1000) digits++;
    return [value, String(Number(value.toPrecision(digits)))];
  });
}

function ticksOf(points) {
  const ends = (values) => [Math.min(...values), Math.max(...values)];
  const reach = Math.max(...points.map(([u]) => Math.abs(u)));
  return [run.flat ? ends(points.map(([u]) => u)) : [-reach, 0, reach], ends(points.map(([, v]) => v))].map(labelled);
}

function drawAxes([across, up], left, onPage) {
  const line = (d) => draw(stage, "path", { d, fill: "none", stroke: "currentColor" });
  line(`M${left} ${TOP}V${BOTTOM}H${RIGHT}`);
  for (const [u, label] of across) {
    const at = onPage([u, 0])[0];
    const x = Math.min(at, RIGHT + 5 - (DIGIT * label.length) / 2);
    line(`M${at} ${BOTTOM}v4`);
    draw(stage, "text", { class: "x-tick", x, y: BOTTOM + 16, "text-anchor": "middle" }, label);
  }
  for (const [v, label] of up) {
    const y = onPage([0, v])[1];
    line(`M${left} ${y}h-4`);
    draw(stage, "text", { class: "y-tick", x: left - 6, y: y + 4, "text-anchor": "end" }, label);
  }
  draw(stage, "text", { x: (left + RIGHT) / 2, y: 274, "text-anchor": "middle" }, run.axes[0]);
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
  const ticks = ticksOf(points);
  const left = 28 + DIGIT * Math.max(3, ...ticks[1].map(([, label]) => label.length));
  const onPage = ([u, v]) => [left + share(u, view[0]) * (RIGHT - left), BOTTOM - share(v, view[1]) * (BOTTOM - TOP)];
  const edgeOn = w.slice(0, -1).some(Boolean) ? ([u]) => u : () => w.at(-1);

  stage.replaceChildren();
  drawSides(view, run.flat ? score : edgeOn, onPage);
  drawAxes(ticks, left, onPage);
  points.forEach((p, i) => run.wrong[k][i] === "1" && cross(stage, onPage(p), 1.9 * SIZE));
  points.forEach((p, i) => mark(stage, onPage(p), run.sides[i], SIZE));
  for (const i of run.added[k]) ring(stage, onPage(points[i]), 2.5 * SIZE + 1);
}

function add(parent, tag, properties) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function showWeights(k) {
  const list = document.getElementById("weights");
  list.replaceChildren();
  for (let j = run.first_weight; j < run.heading.length; j++) {
    const entry = add(list, "div");
    add(entry, "dt", { textContent: run.heading[j] });
    add(entry, "dd", { textContent: run.lines[k][j] });
  }
}

function addRow(part, tag, cells) {
  const row = part.insertRow();
  cells.forEach((text, j) => {
    const cell = add(row, tag, { className: "n" });
    if (tag === "th") cell.style.minWidth = `${run.column_widths[j]}ch`;
    if (tag === "td" && text) add(cell, "span", { className: "name", textContent: `${run.heading[j]} ` });
    text.split(/(?<=[_=])/).forEach((part, k) => (k && add(cell, "wbr"), cell.append(part)));
  });
  return row;
}

function show() {
  const k = slider.valueAsNumber;
  document.getElementById("now").textContent = k ? `update ${run.lines[k][0]}` : "the start";
  document.getElementById("status").textContent = run.status[k];
  document.getElementById("told").textContent = run.told[k];
  document.getElementById("back").disabled = k === 0;
  document.getElementById("next").disabled = k === run.lines.length - 1;
  showWeights(k);
  if (run.rows.length) {
    drawStage(k);
    drawLegend(k);
  }
  steps.tBodies[0].replaceChildren();
  for (let i = Math.max(0, k - 4); i <= k; i++) {
    const [number, ...others] = run.lines[i];
    const row = addRow(steps.tBodies[0], "td", [run.in_cycle[i] ? `${number} ↻` : number, ...others]);
    row.classList.toggle("cycle", run.in_cycle[i]);
    row.classList.toggle("now", i === k);
  }
}

function goTo(k) {
  slider.valueAsNumber = k;
  show();
}

// Paper gets the end of the run, and the reader then gets their place back.
let place = null;
function setPrinting(isPrinting) {
  if (isPrinting === (place !== null)) return;
  const earlier = place;
  place = isPrinting ? slider.valueAsNumber : null;
  goTo(earlier ?? run.lines.length - 1);
}

addRow(steps.tHead, "th", run.heading);
if (!run.rows.length) document.getElementById("picture").remove();
slider.addEventListener("input", show);
document.getElementById("back").addEventListener("click", () => goTo(slider.valueAsNumber - 1));
document.getElementById("next").addEventListener("click", () => goTo(slider.valueAsNumber + 1));
window.addEventListener("beforeprint", () => setPrinting(true));
window.addEventListener("afterprint", () => setPrinting(false));
const onPaper = matchMedia("print");
onPaper.addEventListener("change", () => setPrinting(onPaper.matches));
// After Back, some browsers put the slider where it was, late and without an input event.
window.addEventListener("pageshow", () => setTimeout(show));
document.addEventListener("keydown", (event) => {
  const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (move && event.target !== slider && !event.altKey && !event.metaKey) goTo(slider.valueAsNumber + move);
});
show();
setPrinting(onPaper.matches);
