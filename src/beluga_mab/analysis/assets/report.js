// Draws the report's maps and its replay from the data in the page.
"use strict";
const $ = (id) => document.getElementById(id);
const run = JSON.parse($("data").textContent);
const end = Math.max(0, ...run.vehicles.map((v) => v.path.at(-1)?.[0] ?? 0), run.steps.at(-1)?.[0] ?? 0);
let layer = run.layer[run.best] ?? 0;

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

function drawMap(canvas) {
  const name = canvas.dataset.map;
  const map = name === "field" ? (run.truth ?? run.mean) : run[name];
  const plan = new Plan(canvas, run, layer);
  plan.tiles(map);
  if (name === "field") for (const vehicle of run.vehicles) plan.trail(vehicle.path, vehicle, 1.4);
  if (name === "visits" && run.cell > 18 * plan.dot) {
    run.points.forEach(([x, y], arm) => {
      if (map.values[arm] && run.layer[arm] === layer) {
        plan.text(map.values[arm], x, y, share(map, arm) > 0.6 ? "#fff" : "#17222e");
      }
    });
  }
  plan.ring(run.best);
  if (name === "field" || name === "mean") plan.star(run.trueBest);
  drawScale(canvas.nextElementSibling, map);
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
  const plan = new Plan($("film"), run, layer);
  plan.tiles($("ground").value === "the true field" ? truth : belief);
  const taken = run.steps.filter(([stamp]) => stamp <= time);
  for (const [, arm, x, y] of new Map(taken.map((step) => [step.slice(1).join(), step])).values()) {
    if (run.layer[arm] !== layer) continue;
    plan.circle(x, y, 2.5 * plan.dot);
    plan.paint("#fff", "#17222e", 0.7);
  }
  const answer = run.answers[until(run.answers, time) - 1];
  plan.ring(answer?.[1]);
  for (const own of run.vehicles) {
    const { path, goals } = own;
    const pose = poseAt(path, time);
    if (!pose) continue;
    plan.trail([...path.slice(until(path, time - 40), until(path, time)), pose], own, 2);
    const goal = goals[until(goals, time) - 1];
    if (goal) plan.goal(goal[1], goal[2], own);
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
  const [x, y] = Plan.locate(event, run);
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
$("fleet").append(...run.vehicles.map(vehicleKey));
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
