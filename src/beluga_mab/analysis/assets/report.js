// Draws the report's maps and its replay from the data in the page.
"use strict";
const $ = (id) => document.getElementById(id);
const run = JSON.parse($("data").textContent);
const reach = run.radius * 1.16;
const end = Math.max(0, ...run.vehicles.map((v) => v.path.at(-1)?.[0] ?? 0), run.steps.at(-1)?.[0] ?? 0);
let layer = run.layer[run.best] ?? 0;

const theme = (name) => getComputedStyle(document.body).getPropertyValue(name);
const brief = (value) => value.toLocaleString("en", { maximumSignificantDigits: 4 });

function element(tag, text, ...children) {
  const made = Object.assign(document.createElement(tag), { textContent: text });
  made.append(...children);
  return made;
}

function colour(stops, share) {
  const place = Math.min(Math.max(share, 0), 1) * (stops.length - 1);
  const index = Math.min(Math.floor(place), stops.length - 2);
  const channel = (stop, k) => parseInt(stops[stop].substr(2 * k, 2), 16);
  const mix = (k) => channel(index, k) + (channel(index + 1, k) - channel(index, k)) * (place - index);
  return `rgb(${[0, 1, 2].map((k) => Math.round(mix(k)))})`;
}

const share = (map, arm) => (map.values[arm] - map.limits[0]) / (map.limits[1] - map.limits[0]);

// How many of the rows, sorted by their first entry, are no later than `time`.
function until(rows, time) {
  let low = 0;
  for (let high = rows.length; low < high; ) {
    const middle = (low + high) >> 1;
    if (rows[middle][0] <= time) low = middle + 1;
    else high = middle;
  }
  return low;
}

// A canvas that is drawn on in metres, with the tank and one map on it.
class Plan {
  constructor(canvas, map) {
    const pixels = Math.round(canvas.clientWidth * Math.max(devicePixelRatio, 2));
    canvas.width = canvas.height = pixels;
    this.pen = canvas.getContext("2d");
    this.dot = (2 * reach) / canvas.clientWidth;
    const scale = pixels / (2 * reach);
    this.pen.setTransform(scale, 0, 0, -scale, pixels / 2, pixels / 2);
    this.pen.lineJoin = this.pen.lineCap = "round";
    this.circle(0, 0, run.radius);
    this.paint(theme("--water"));
    this.pen.save();
    this.pen.clip();
    const edge = run.cell + (run.cell > 12 * this.dot ? -this.dot : this.dot / 2);
    run.points.forEach(([x, y], arm) => {
      if (!map || run.layer[arm] !== layer) return;
      this.pen.fillStyle = colour(map.stops, share(map, arm));
      this.pen.fillRect(x - edge / 2, y - edge / 2, edge, edge);
    });
    this.pen.restore();
    const soft = theme("--soft");
    this.circle(0, 0, run.radius);
    this.paint(null, soft, 1.5);
    const rim = (run.radius + reach) / 2;
    this.text(`y = ${brief(run.radius)}`, 0, rim, soft);
    this.text(`y = −${brief(run.radius)}`, 0, -rim, soft);
    this.text("x", rim, 0, soft);
  }

  circle(x, y, radius) {
    this.pen.beginPath();
    this.pen.arc(x, y, radius, 0, 2 * Math.PI);
  }

  line(points) {
    this.pen.beginPath();
    for (const [x, y] of points) this.pen.lineTo(x, y);
  }

  paint(fill, stroke, width) {
    Object.assign(this.pen, { fillStyle: fill, strokeStyle: stroke, lineWidth: width * this.dot });
    if (fill) this.pen.fill();
    if (stroke) this.pen.stroke();
  }

  text(words, x, y, fill) {
    this.pen.save();
    this.pen.transform(this.dot, 0, 0, -this.dot, x, y);
    Object.assign(this.pen, { font: "11px system-ui", textAlign: "center", textBaseline: "middle", fillStyle: fill });
    this.pen.fillText(words, 0, 0);
    this.pen.restore();
  }

  trail(rows, stroke, width) {
    this.line(rows.map((row) => row.slice(1)));
    this.paint(null, "#fff9", width + 1);
    this.paint(null, stroke, width);
  }

  ring(arm) {
    if (run.layer[arm] !== layer) return;
    this.circle(run.points[arm][0], run.points[arm][1], Math.max(run.cell * 0.44, 9 * this.dot));
    this.paint(null, "#17222e", 4);
    this.paint(null, "#fff", 2);
  }

  star(arm) {
    if (run.layer[arm] !== layer) return;
    const [x, y] = run.points[arm];
    this.line(Array.from({ length: 11 }, (_, k) => {
      const radius = (k % 2 ? 3 : 7.5) * this.dot;
      return [x + radius * Math.sin((k * Math.PI) / 5), y + radius * Math.cos((k * Math.PI) / 5)];
    }));
    this.paint("#fff", "#17222e", 1);
  }

  hull([, x, y, , yaw], fill) {
    const [cos, sin] = [Math.cos(yaw), Math.sin(yaw)];
    this.line(run.hull.map(([a, b]) => [x + a * cos - b * sin, y + a * sin + b * cos]));
    this.pen.closePath();
    this.paint(fill, "#fff", 1.5);
  }
}

function drawMap(canvas) {
  const name = canvas.dataset.map;
  const map = name === "field" ? (run.truth ?? run.mean) : run[name];
  const plan = new Plan(canvas, map);
  if (name === "field") for (const vehicle of run.vehicles) plan.trail(vehicle.path, vehicle.colour, 1.4);
  if (name === "visits" && run.cell > 18 * plan.dot) {
    run.points.forEach(([x, y], arm) => {
      if (map.values[arm] && run.layer[arm] === layer) {
        plan.text(map.values[arm], x, y, share(map, arm) > 0.6 ? "#fff" : "#17222e");
      }
    });
  }
  plan.ring(run.best);
  if (name === "field" || name === "mean") plan.star(run.trueBest);
  if (!map) return;
  const bar = element("i", "");
  bar.style.background = `linear-gradient(90deg, #${map.stops.join(", #")})`;
  canvas.nextElementSibling.replaceChildren(brief(map.limits[0]), bar, brief(map.limits[1]));
}

function poseAt(path, time) {
  const count = until(path, time);
  const [before, after] = [path[count - 1], path[count]];
  if (!before || !after) return before;
  const part = (time - before[0]) / (after[0] - before[0]);
  return before.map((value, k) => value + (after[k] - value) * part);
}

function drawFilm() {
  const time = Number($("time").value);
  const levels = run.maps[until(run.maps, time) - 1]?.[1];
  const belief = levels && {
    stops: run.mean.stops,
    limits: [0, 255],
    values: Uint8Array.from(atob(levels), (level) => level.charCodeAt(0)),
  };
  const truth = run.firstTruth && time < run.changedAt ? run.firstTruth : run.truth;
  const plan = new Plan($("film"), $("ground").value === "the true field" ? truth : belief);
  const taken = run.steps.filter(([stamp]) => stamp <= time);
  for (const [, arm, x, y] of new Map(taken.map((step) => [step.slice(1).join(), step])).values()) {
    if (run.layer[arm] !== layer) continue;
    plan.circle(x, y, 2.5 * plan.dot);
    plan.paint("#fff", "#17222e", 0.7);
  }
  const answer = run.answers[until(run.answers, time) - 1];
  plan.ring(answer?.[1]);
  for (const { path, goals, colour: own } of run.vehicles) {
    const pose = poseAt(path, time);
    if (!pose) continue;
    plan.trail([...path.slice(until(path, time - 40), until(path, time)), pose], own, 2);
    const goal = goals[until(goals, time) - 1];
    if (goal) {
      plan.circle(goal[1], goal[2], 7 * plan.dot);
      plan.paint(null, own, 2);
    }
    plan.hull(pose, own);
  }
  const figures = {
    Time: `${time.toFixed(1)} s`,
    Samples: taken.length,
    Answer: answer ? `arm ${answer[1]}` : "none",
    Probability: answer?.[2] ?? "none",
  };
  $("moment").replaceChildren(
    ...Object.entries(figures).map(([key, value]) => element("div", "", element("dt", key), element("dd", value))),
  );
}

function drawAll() {
  document.querySelectorAll("[data-map]").forEach(drawMap);
  drawFilm();
}

let frame = 0;
function play(on) {
  cancelAnimationFrame(frame);
  $("play").textContent = on ? "Pause" : "Play";
  if (!on) return;
  if (Number($("time").value) >= end) $("time").value = 0;
  let before = null;
  frame = requestAnimationFrame(function advance(now) {
    const time = Number($("time").value) + (((now - (before ?? now)) / 1000) * Number($("rate").value));
    before = now;
    $("time").value = time;
    drawFilm();
    if (time < end) frame = requestAnimationFrame(advance);
    else play(false);
  });
}

function showTip(event) {
  const box = event.target.getBoundingClientRect();
  const x = (((event.clientX - box.left) / box.width) * 2 - 1) * reach;
  const y = (1 - ((event.clientY - box.top) / box.height) * 2) * reach;
  const arm = run.points.findLastIndex(
    (point, k) => run.layer[k] === layer && Math.max(Math.abs(point[0] - x), Math.abs(point[1] - y)) <= run.cell / 2,
  );
  $("tip").hidden = arm < 0;
  if (arm < 0) return;
  const maps = { "true value": run.truth, mean: run.mean, SD: run.sd, visits: run.visits };
  const lines = Object.entries(maps).filter(([, map]) => map).map(([name, map]) => `${name} ${map.values[arm]}`);
  $("tip").textContent = [`Arm ${arm} at ${run.points[arm].join(", ")} m`, ...lines].join("\n");
  const left = Math.min(event.clientX + 14, innerWidth - $("tip").offsetWidth - 20);
  Object.assign($("tip").style, { left: `${left}px`, top: `${event.clientY + 14}px` });
}

const heights = $("layers").querySelector("select");
heights.append(...run.heights.map((height) => element("option", `${height.toFixed(2)} m`)));
heights.selectedIndex = layer;
heights.onchange = () => {
  layer = heights.selectedIndex;
  drawAll();
};
$("layers").hidden = run.heights.length < 2;
$("ground").append(element("option", "the belief"));
if (run.truth) $("ground").append(element("option", "the true field"));
for (const vehicle of run.vehicles) {
  const stroke = element("i", "");
  stroke.style.color = vehicle.colour;
  $("fleet").append(element("span", "", stroke, vehicle.name));
}
for (const canvas of document.querySelectorAll("[data-map]")) {
  canvas.onpointermove = showTip;
  canvas.onpointerleave = () => ($("tip").hidden = true);
}
$("time").max = end;
$("time").value = end;
$("time").oninput = $("ground").onchange = drawFilm;
$("play").onclick = () => play($("play").textContent === "Play");
window.onresize = matchMedia("(prefers-color-scheme: dark)").onchange = drawAll;
drawAll();
