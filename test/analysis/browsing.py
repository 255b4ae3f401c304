"""What a test can ask of a page in a browser."""

PATIENCE_MS = 120_000
PIXEL = """(canvas, [x, y]) => {
  const pen = canvas.getContext("2d");
  const place = pen.getTransform().transformPoint({ x, y });
  return [...pen.getImageData(place.x, place.y, 1, 1).data].slice(0, 3);
}"""
PATCH = """(canvas, [x, y, reach]) => {
  const pen = canvas.getContext("2d");
  const corner = pen.getTransform().transformPoint({ x: x - reach, y: y + reach });
  const side = 2 * reach * pen.getTransform().a;
  const { data } = pen.getImageData(corner.x, corner.y, side, side);
  const pixel = (_, k) => data.slice(4 * k, 4 * k + 3).join();
  const all = Array.from({ length: data.length / 4 }, pixel);
  return [...new Set(all)].map((text) => text.split(",").map(Number));
}"""
OFFSET = """(canvas, [x, y]) => {
  const place = canvas.getContext("2d").getTransform().transformPoint({ x, y });
  const density = canvas.width / canvas.clientWidth;
  return { x: place.x / density, y: place.y / density };
}"""


def colour_at(page, selector, *place):
    return page.locator(selector).evaluate(PIXEL, list(place))


def point_at(page, selector, *place):
    page.hover(selector, position=page.locator(selector).evaluate(OFFSET, list(place)))


def colours_near(page, selector, x, y, reach=0.3):
    """Every colour that a canvas has within a square about a place."""
    return set(map(tuple, page.locator(selector).evaluate(PATCH, [x, y, reach])))
