// Small sums on lines of [longitude, latitude], good enough to draw with.
const DEGREE_M = 111_195;

export const lineString = (coordinates) => ({ type: "LineString", coordinates });
export const point = (coordinates) => ({ type: "Point", coordinates });

/** A longitude in [-180, 180]. */
export const wrapped = (lon) => lon - 360 * Math.round(lon / 360);

/** The line with its longitudes run on past the antimeridian, so that it is drawn unbroken. */
export function unwrapped(line, near = line[0]?.[0]) {
  return line.map(([lon, ...rest]) => {
    near = lon + 360 * Math.round((near - lon) / 360);
    return [near, ...rest];
  });
}

export function distanceM(a, b) {
  const east = wrapped(b[0] - a[0]) * Math.cos((a[1] + b[1]) * Math.PI / 360);
  return DEGREE_M * Math.hypot(east, b[1] - a[1]);
}

/** Metres from the start to each point. */
export function alongM(line) {
  let sum = 0;
  return line.map((each, index) => sum += index && distanceM(line[index - 1], each));
}

/** The first index at which rising `values` reach `value`, or else the last. */
function indexReaching(values, value) {
  let [low, high] = [0, values.length - 1];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (values[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

export function nearestIndex(values, value) {
  const after = indexReaching(values, value);
  return after > 0 && value - values[after - 1] < values[after] - value ? after - 1 : after;
}

export function between(a, b, share) {
  const steps = a.map((value, axis) => axis ? b[axis] - value : wrapped(b[0] - value));
  return a.map((value, axis) => value + share * steps[axis]);
}

/** The point that lies `metres` along a line, whose `alongM` is `along`. */
export function pointAt(line, along, metres) {
  const after = Math.max(1, indexReaching(along, metres));
  const share = (metres - along[after - 1]) / (along[after] - along[after - 1] || 1);
  return between(line[after - 1], line[after], Math.min(share, 1));
}

/** Where a line comes nearest to a place: `{alongM, offsetM}`. */
export function locate(line, along, place) {
  const narrowing = Math.cos(place[1] * Math.PI / 180);
  const local = ([lon, lat]) => [wrapped(lon - place[0]) * narrowing, lat - place[1]];
  let best = { alongM: 0, offsetM: Infinity };
  for (let index = 1; index < line.length; index++) {
    const [[ax, ay], [bx, by]] = [local(line[index - 1]), local(line[index])];
    const [dx, dy] = [bx - ax, by - ay];
    const share = Math.min(Math.max(-(ax * dx + ay * dy) / (dx * dx + dy * dy || 1), 0), 1);
    const offsetM = DEGREE_M * Math.hypot(ax + share * dx, ay + share * dy);
    if (offsetM >= best.offsetM) continue;
    best = { alongM: along[index - 1] + share * (along[index] - along[index - 1]), offsetM };
  }
  return best;
}
