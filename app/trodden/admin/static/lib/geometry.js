// Small sums on lines of [longitude, latitude], good enough to draw with.
const DEGREE_M = 111_195;
// Two passes along one way lie at most this far apart, with the errors of both.
const SAME_WAY_M = 30;
// Well below 1, so that a place stays where it was put along its own pass.
const TRAVEL_WEIGHT = 0.2;

export const lineString = (coordinates) => ({ type: "LineString", coordinates });
export const point = (coordinates) => ({ type: "Point", coordinates });

/** A longitude in [-180, 180]. */
const wrapped = (lon) => lon - 360 * Math.round(lon / 360);

/** A map's box as the API takes it, with west greater than east across the antimeridian. */
export const apiBox = ([west, south, east, north]) =>
  east - west >= 360 ? [-180, south, 180, north] : [wrapped(west), south, wrapped(east), north];

/** The line with its longitudes run on past the antimeridian, so that it is drawn unbroken. */
export function unwrapped(line, near = line[0]?.[0]) {
  return line.map(([lon, ...rest]) => {
    near = lon + 360 * Math.round((near - lon) / 360);
    return [near, ...rest];
  });
}

/** Metres [east, north] from one position to another. */
export function stepM(a, b) {
  const east = wrapped(b[0] - a[0]) * Math.cos((a[1] + b[1]) * Math.PI / 360);
  return [DEGREE_M * east, DEGREE_M * (b[1] - a[1])];
}

export const distanceM = (a, b) => Math.hypot(...stepM(a, b));

export function moved([lon, lat, ...rest], eastM, northM) {
  const east = eastM / Math.cos(lat * Math.PI / 180);
  return [wrapped(lon + east / DEGREE_M), lat + northM / DEGREE_M, ...rest];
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

export const indexOfLeast = (values) =>
  values.reduce((best, value, index) => value < values[best] ? index : best, 0);

export function nearestIndex(values, value) {
  const after = indexReaching(values, value);
  return after > 0 && value - values[after - 1] < values[after] - value ? after - 1 : after;
}

function between([lon, ...rest], [toLon, ...to], share) {
  const others = rest.map((value, axis) => value + share * (to[axis] - value));
  return [wrapped(lon + share * wrapped(toLon - lon)), ...others];
}

/** The point that lies `metres` along a line, whose `alongM` is `along`. */
export function pointAt(line, along, metres) {
  const after = Math.max(1, indexReaching(along, metres));
  const share = (metres - along[after - 1]) / (along[after] - along[after - 1] || 1);
  return between(line[after - 1], line[after], Math.min(Math.max(share, 0), 1));
}

/**
 * Where a line comes nearest to a place: `{alongM, offsetM}`. A line may pass it several times.
 * With `fromM`, of the passes that are about as near, it is the one closest to there.
 */
export function locate(line, along, place, fromM = null) {
  const local = line.map((position) => stepM(place, position));
  const feet = local.slice(1).map(([bx, by], index) => {
    const [ax, ay] = local[index];
    const [dx, dy] = [bx - ax, by - ay];
    const share = Math.min(Math.max(-(ax * dx + ay * dy) / (dx * dx + dy * dy || 1), 0), 1);
    const alongM = along[index] + share * (along[index + 1] - along[index]);
    return { alongM, offsetM: Math.hypot(ax + share * dx, ay + share * dy) };
  });
  const nearest = feet[indexOfLeast(feet.map((foot) => foot.offsetM))];
  if (fromM === null) return nearest;
  const near = feet.filter((foot) => foot.offsetM <= nearest.offsetM + SAME_WAY_M);
  const cost = (foot) => foot.offsetM + TRAVEL_WEIGHT * Math.abs(foot.alongM - fromM);
  return near[indexOfLeast(near.map(cost))];
}
