// Each camera's picture. Only those in view are fetched, since making them costs the tracker time.
const REST_MS = 200;
const inView = new Set();
const viewport = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) inView[isIntersecting ? "add" : "delete"](target);
});

function keepShowing(figure, number) {
  const [canvas, caption] = figure.children;
  const socket = new WebSocket(`ws://${location.host}/camera/${number}?${TOKEN}`);
  const askLater = () => setTimeout(ask, REST_MS);
  function ask() {
    if (!figure.isConnected || socket.readyState !== WebSocket.OPEN) socket.close();
    else if (inView.has(figure) && !document.hidden) socket.send("");
    else askLater();
  }
  function show(problem) {
    figure.classList.toggle("stale", Boolean(problem));
    say(caption, `camera${number}${problem && `: ${problem}`}`);
    askLater();
  }
  socket.onopen = ask;
  socket.onmessage = async ({ data }) => {
    if (typeof data === "string") return show(data);
    const picture = await createImageBitmap(data).catch(() => null);
    if (picture) {
      if (canvas.width !== picture.width) canvas.width = picture.width;
      if (canvas.height !== picture.height) canvas.height = picture.height;
      canvas.getContext("2d", { alpha: false }).drawImage(picture, 0, 0);
      picture.close();
    }
    show(picture ? "" : "a frame is damaged");
  };
}

link.on("launch", () => {
  const { cameras, stage, ended } = state.launch;
  const source = `${link.connections} ${cameras}`;
  if (ended || $("pictures").dataset.source === source) return;
  $("pictures").dataset.source = source;
  $("pictures").replaceChildren();
  viewport.disconnect();
  inView.clear();
  for (const camera of cameras) {
    const canvas = make("canvas", { width: 640, height: 480, role: "img", ariaLabel: `camera${camera + 1}` });
    const figure = make("figure", {}, canvas, element("figcaption", `camera${camera + 1}`));
    figure.onclick = () => figure.classList.toggle("large");
    $("pictures").append(figure);
    viewport.observe(figure);
    keepShowing(figure, camera + 1);
  }
  const tracked = stage === "bench" ? "" : "Amber outlines what has the hull's colour, and a green arrow is a vehicle. ";
  say($("cameras-note"), cameras.length ? `${tracked}Click a picture to enlarge it.` : "No camera is publishing pictures.");
});
