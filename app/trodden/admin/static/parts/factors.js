import * as format from "../lib/format.js";

/** Several factors may have one persona, so each is also named by its mean speed. */
export function factorName({ factors, speed_edges_mps: edges }, index) {
  const { persona, histogram } = factors[index];
  const sum = (values) => values.reduce((a, b) => a + b, 0);
  const meanMps = sum(histogram.map((row, bin) => sum(row) * (edges[bin] + edges[bin + 1]) / 2));
  return `${index + 1}. ${persona.name} at ${format.number(meanMps * 3.6)} km/h`;
}
