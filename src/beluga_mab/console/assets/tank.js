// The tank from above: the map, the trails and the vehicles, each on a canvas that changes at its own pace.
const tank = { trails: null, fleet: null, map: "belief", layer: null, drawn: "" };

function offer(select, labels) {
  if ([...select.options].map((option) => option.text).join() === labels.join()) return;
  const chosen = select.value;
  select.replaceChildren(...labels.map((label) => element("option", label)));
  if (labels.includes(chosen)) select.value = chosen;
}

function shadeUnseen(plan, outlines) {
  const { pen, scene } = plan;
  pen.save();
  plan.circle(0, 0, scene.radius);
  pen.clip();
  pen.beginPath();
  for (const outline of outlines) outline.forEach(([x, y], k) => (k ? pen.lineTo(x, y) : pen.moveTo(x, y)));
  pen.fillStyle = "#0007";
  pen.fill("evenodd");
  pen.restore();
}

function drawGround() {
  const { scene, belief, unseen } = state;
  if (!scene || !belief || !unseen || $("tank").hidden) return;
  offer($("map"), Object.keys(belief.maps));
  offer($("layer"), scene.heights.map((height) => `${height.toFixed(2)} m`));
  if (belief.maps[tank.map]) $("map").value = tank.map;
  $("choices").hidden = !$("map").length;
  $("layers").hidden = scene.heights.length < 2;
  const layer = ($("layer").selectedIndex = tank.layer ?? scene.layer[belief.best] ?? 0);
  const map = belief.maps[$("map").value];
  const plan = new Plan($("ground"), scene, layer, devicePixelRatio);
  plan.tiles(map && { values: map.levels, stops: map.stops, limits: [0, 255] });
  if (unseen[layer]) shadeUnseen(plan, unseen[layer]);
  for (const arm of belief.masked) plan.cross(arm);
  if (belief.best !== null) plan.ring(belief.best);
  drawScale($("scale"), map);
  say($("unit"), [scene.unit && `in ${scene.unit}`, scene.minimise && "lowest is best"].filter(Boolean).join(", "));

  const marks = [
    map && "◇ goal",
    belief.best !== null && "◯ best so far",
    belief.masked.length && "✕ left out",
    unseen[layer]?.length && "shaded: no camera sees it",
  ];
  $("key").replaceChildren(...scene.fleet.map(vehicleKey), ...marks.filter(Boolean).map((mark) => element("span", mark)));
  const place = scene.points[belief.best]?.map((metres, k) => `${"xyz"[k]} = ${figure(metres, [0, 1])}`).join(", ");
  const chance = belief.probability === null ? "" : `, with a probability of ${belief.probability.toFixed(2)}`;
  say($("answer"), place ? `The best place so far is ${place} m${chance}.` : "");

  for (const name of ["trails", "fleet"]) tank[name] = new Plan($(name), scene, layer, devicePixelRatio);
  tank.drawn = "";
  drawTrails();
  drawFleet();
}

function wipe(plan) {
  const reach = 2 * plan.scene.radius;
  plan.pen.clearRect(-reach, -reach, 2 * reach, 2 * reach);
  return plan;
}

function drawTrails() {
  if (!tank.trails || !state.paths) return;
  const plan = wipe(tank.trails);
  plan.scene.fleet.forEach((vehicle, k) => plan.trail(state.paths[k] ?? [], vehicle));
}

function drawFleet() {
  if (!tank.fleet || !state.now) return;
  const { phase, vehicles } = state.now;
  const flying = ["running", "manual"].includes(phase);
  const picture = JSON.stringify([flying, vehicles.map(({ pose, goal, seen }) => [pose?.slice(1), goal, seen])]);
  if (picture === tank.drawn) return;
  tank.drawn = picture;
  const plan = wipe(tank.fleet);
  plan.scene.fleet.forEach((vehicle, k) => {
    const { pose, goal, seen } = vehicles[k] ?? {};
    if (goal && flying) plan.goal(...goal, vehicle);
    plan.pen.globalAlpha = seen ? 1 : 0.35;
    if (pose) plan.hull(pose, vehicle);
    plan.pen.globalAlpha = 1;
  });
}

link.on("launch", () => ($("tank").hidden = state.launch.stage === "bench" && !state.launch.simulated));
link.on("scene belief unseen", drawGround);
link.on("paths", drawTrails);
link.on("now", drawFleet);
matchMedia("(prefers-color-scheme: dark)").onchange = drawGround;
$("map").onchange = () => ((tank.map = $("map").value), drawGround());
$("layer").onchange = () => ((tank.layer = $("layer").selectedIndex), drawGround());
new ResizeObserver(drawGround).observe($("plan"));
