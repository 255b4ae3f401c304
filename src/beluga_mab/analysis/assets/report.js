// Draws the report's maps and its replay from the data in the page, with plan.js.
// The controls hold all the state, so that pictures and controls cannot disagree.
"use strict";
const $ = (id) => document.getElementById(id);
const run = JSON.parse($("data").textContent);
const FLAG_PIXELS = 20;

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

const latest = (rows, time) => rows[until(rows, time) - 1];
const maskedAt = (time) => latest(run.masks, time)?.[1] ?? [];
const mapsLayer = () => $("layer")?.selectedIndex ?? 0;

// Starts a figure: its plan with a map on it, its colour scale and the height in its caption.
function drawGround(canvas, map, layer) {
  const plan = new Plan(canvas, run, layer);
  plan.tiles(map);
  drawScale(canvas.nextElementSibling, map);
  const height = run.heights.length > 1 ? `, at a height of ${run.heights[layer].toFixed(2)} m` : "";
  canvas.parentNode.querySelector(".height").textContent = height;
  return plan;
}

// The warnings up to a time, as {x, y, numbers}. Those that would overlap share a flag.
function gatherFlags(time, dot) {
  const groups = [];
  for (const [, number, x, y] of run.flags.slice(0, until(run.flags, time))) {
    const near = groups.find((group) => Math.hypot(group.x - x, group.y - y) < FLAG_PIXELS * dot);
    if (near) near.numbers.add(number);
    else groups.push({ x, y, numbers: new Set([number]) });
  }
  return groups;
}

function drawFlags(plan, time) {
  for (const { x, y, numbers } of gatherFlags(time, plan.dot)) {
    plan.flag(x, y, `${Math.min(...numbers)}${numbers.size > 1 ? "+" : ""}`);
  }
}

function drawMap(canvas) {
  const name = canvas.dataset.map;
  const map = name === "field" ? (run.truth ?? run.mean) : run[name];
  const plan = drawGround(canvas, map, mapsLayer());
  if (name === "field") for (const vehicle of run.vehicles) plan.trail(vehicle.path, vehicle, 1.6);
  for (const arm of maskedAt(Infinity)) plan.cross(arm);
  if (name === "visits" && run.cell > 18 * plan.dot) {
    run.points.forEach(([x, y], arm) => {
      if (!map.values[arm] || !plan.shows(arm)) return;
      const [ink, halo] = share(map, arm) > 0.6 ? ["#fff", Plan.INK] : [Plan.INK, "#fff"];
      plan.text(map.values[arm], x, y, ink, { halo });
    });
  }
  plan.ring(run.best);
  if (name === "field" || name === "mean") plan.star(run.trueBest);
  if (name === "field") drawFlags(plan, Infinity);
}

function poseAt(path, time) {
  const count = until(path, time);
  const [before, after] = [path[count - 1], path[count]];
  if (!before || !after) return before;
  const part = (time - before[0]) / (after[0] - before[0]);
  return before.map((value, k) => value + (after[k] - value) * part);
}

// The layer that the replay shows: a vehicle's own, or a fixed one.
function filmLayer(time) {
  const choice = $("depth")?.selectedIndex ?? 0;
  if (choice >= run.vehicles.length) return choice - run.vehicles.length;
  const { path } = run.vehicles[choice];
  const [, , , z] = poseAt(path, time) ?? path[0] ?? [];
  return z === undefined ? mapsLayer() : Plan.layerAt(z, run);
}

// The belief at a time, on the scale of the final one. It is stored as a byte for each arm.
function beliefAt(time) {
  if (!run.mean) return null;
  const [low, high] = run.mean.limits;
  const levels = atob(latest(run.maps, time)?.[1] ?? "");
  return { ...run.mean, values: Array.from(levels, (level) => low + ((high - low) * level.charCodeAt(0)) / 255) };
}

function drawFilm() {
  const time = Number($("time").value);
  const ground = $("ground").value;
  const truth = run.firstTruth && time < run.changedAt ? run.firstTruth : run.truth;
  const plan = drawGround($("film"), ground === "the true field" ? truth : beliefAt(time), filmLayer(time));
  $("shown").textContent = `Over ${ground}`;
  for (const arm of maskedAt(time)) plan.cross(arm);
  const taken = run.steps.slice(0, until(run.steps, time));
  for (const [, arm, x, y] of new Map(taken.map((step) => [step.slice(1).join(), step])).values()) {
    if (!plan.shows(arm)) continue;
    plan.circle(x, y, 2.5 * plan.dot);
    plan.paint("#fff", Plan.INK, 0.7);
  }
  const answer = latest(run.answers, time);
  plan.ring(answer?.[1]);
  const placed = run.vehicles.map((vehicle) => [poseAt(vehicle.path, time), vehicle]).filter(([pose]) => pose);
  for (const [pose, vehicle] of placed) {
    const { path, goals } = vehicle;
    plan.trail([...path.slice(until(path, time - 40), until(path, time)), pose], vehicle);
    const goal = latest(goals, time);
    if (goal) plan.goal(goal[1], goal[2], vehicle);
  }
  for (const [pose, vehicle] of placed) plan.hull(pose, vehicle);
  drawFlags(plan, time);
  const figures = {
    Time: `${time.toFixed(1)} s`,
    Samples: taken.length,
    Answer: answer ? `arm ${answer[1]}` : "none",
    "Probability that it is the best": answer?.[2] ?? "none",
  };
  $("moment").replaceChildren(
    ...Object.entries(figures).map(([key, value]) => element("div", "", element("dt", key), element("dd", value))),
  );
  const [when, number] = latest(run.moments, time) ?? [];
  $("latest").hidden = !number;
  $("latest").dataset.number = number;
  $("latest").textContent = number ? `At ${Math.max(when, 0).toFixed(1)} s: ${run.troubles[number - 1]}` : "";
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
  if (Number($("time").value) >= run.end) $("time").value = 0;
  let before = null;
  frame = requestAnimationFrame(function advance(now) {
    const time = Number($("time").value) + (((now - (before ?? now)) / 1000) * Number($("rate").value));
    before = now;
    $("time").value = time;
    drawFilm();
    if (time < run.end) frame = requestAnimationFrame(advance);
    else play(false);
  });
}

function describeArm(arm) {
  const valued = (map, unit) => `${figure(map.values[arm], map.limits)} ${unit}`.trim();
  const maps = { "true value": run.truth, estimate: run.mean, SD: run.sd };
  return [
    `Arm ${arm} at ${run.points[arm].join(", ")} m`,
    ...Object.entries(maps).filter(([, map]) => map).map(([name, map]) => `${name} ${valued(map, run.unit)}`),
    `samples ${run.visits.values[arm]}`,
    ...(maskedAt(Infinity).includes(arm) ? ["left out at the end"] : []),
  ];
}

function showTip(event) {
  const [x, y] = Plan.locate(event, run);
  const { dot } = Plan.frame(event.target.clientWidth, run);
  const layer = mapsLayer();
  const arm = run.points.findLastIndex(
    (point, k) => run.layer[k] === layer && Math.max(Math.abs(point[0] - x), Math.abs(point[1] - y)) <= run.cell / 2,
  );
  const lines = arm < 0 ? [] : describeArm(arm);
  if (run.keepOut.some(([a, b, radius]) => Math.hypot(a - x, b - y) <= radius)) lines.push("A keep-out zone");
  const flags = event.target.dataset.map === "field" ? gatherFlags(Infinity, dot) : [];
  const near = flags.filter((flag) => Math.hypot(flag.x - x, flag.y - y) <= FLAG_PIXELS * dot);
  for (const number of new Set(near.flatMap(({ numbers }) => [...numbers]))) {
    lines.push(`${number}. ${run.troubles[number - 1]}`);
  }
  $("tip").hidden = !lines.length;
  $("tip").textContent = lines.join("\n");
  const left = Math.max(Math.min(event.clientX + 14, innerWidth - $("tip").offsetWidth - 8), 8);
  const top = Math.max(Math.min(event.clientY + 14, innerHeight - $("tip").offsetHeight - 8), 8);
  Object.assign($("tip").style, { left: `${left}px`, top: `${top}px` });
}

for (const key of document.querySelectorAll(".fleet")) key.prepend(...run.vehicles.map(vehicleKey));
for (const canvas of document.querySelectorAll("[data-map]")) {
  canvas.onpointermove = canvas.onpointerdown = showTip;
  // A finger leaves as soon as it is lifted, which is before the tip can be read.
  canvas.onpointerleave = (event) => event.pointerType === "touch" || ($("tip").hidden = true);
}
for (const select of document.querySelectorAll("select")) select.onchange = drawAll;
$("time").oninput = drawFilm;
$("play").onclick = () => play($("play").textContent === "Play");
window.onscroll = () => ($("tip").hidden = true);
window.onpagehide = () => play(false);
window.onpageshow = window.onresize = matchMedia("(prefers-color-scheme: dark)").onchange = drawAll;
drawAll();
