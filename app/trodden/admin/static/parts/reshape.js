// The edits that can be made to a line. Each gives a new line.
import { alongM, moved, pointAt } from "../lib/geometry.js";

// A bend gets this many points each way, which makes it look round.
const BEND_POINTS = 8;

/** The stretch between two distances along the line. */
export function cut(line, fromM, toM) {
  const along = alongM(line);
  const inner = line.filter((_, index) => fromM < along[index] && along[index] < toM);
  return [pointAt(line, along, fromM), ...inner, pointAt(line, along, toM)];
}

/** The line run on to a new start or finish, at the elevation of the old one. */
export function extend(line, atStart, place) {
  if (atStart) return [[...place, ...line[0].slice(2)], ...line];
  return [...line, [...place, ...line.at(-1).slice(2)]];
}

/** Moves the line at `atM` by [east, north] metres, fading to nothing at `reachM` and the ends. */
export function bend(line, atM, [eastM, northM], reachM) {
  const along = alongM(line);
  const [backM, onM] = [Math.min(reachM, atM), Math.min(reachM, along.at(-1) - atM)];
  const added = Array.from({ length: 2 * BEND_POINTS + 1 }, (_, index) => {
    const share = index / BEND_POINTS - 1;
    const metres = atM + share * (share < 0 ? backM : onM);
    return [metres, pointAt(line, along, metres)];
  });
  const stations = new Map([...added, ...line.map((position, index) => [along[index], position])]);
  return [...stations].sort(([a], [b]) => a - b).map(([metres, position]) => {
    const share = Math.abs(metres - atM) / (metres < atM ? backM : onM);
    if (!(share < 1)) return position;
    const weight = (1 + Math.cos(Math.PI * share)) / 2;
    return moved(position, weight * eastM, weight * northM);
  });
}
