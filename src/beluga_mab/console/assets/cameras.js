// Each camera's picture. Only those in view are fetched, since making them costs the tracker time.
const POLL_MS = 200;
const STALE_MS = 2500;
const inView = new Set();
const viewport = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) inView[isIntersecting ? "add" : "delete"](target);
});

async function keepShowing(figure, number) {
  const [canvas, caption] = figure.children;
  let [shown, problem, heard] = ["", "", performance.now()];
  while (figure.isConnected) {
    if (link.isUp && inView.has(figure) && !document.hidden) {
      try {
        const response = await fetch(`/camera/${number}?${TOKEN}&shown=${shown}`);
        if (response.headers.has("X-Frame")) {
          const picture = await createImageBitmap(await response.blob());
          if (canvas.width !== picture.width) canvas.width = picture.width;
          if (canvas.height !== picture.height) canvas.height = picture.height;
          canvas.getContext("2d").drawImage(picture, 0, 0);
          picture.close();
          [shown, problem, heard] = [response.headers.get("X-Frame"), "", performance.now()];
        } else problem = (await response.text()) || problem;
      } catch {
        problem = "";
      }
      const stale = performance.now() - heard > STALE_MS;
      figure.classList.toggle("stale", stale);
      say(caption, `camera${number}${stale ? `: ${problem || "no frames"}` : ""}`);
    } else heard = Math.max(heard, performance.now() - STALE_MS / 2);
    await new Promise((wake) => setTimeout(wake, POLL_MS));
  }
  viewport.unobserve(figure);
  inView.delete(figure);
}

link.on("launch", () => {
  const { cameras, stage, ended } = state.launch;
  if (ended || $("pictures").dataset.cameras === cameras.join()) return;
  $("pictures").dataset.cameras = cameras.join();
  $("pictures").replaceChildren();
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
