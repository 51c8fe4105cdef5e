// Values as people read them. Null gives a dash.
const orDash = (format) => (value, ...more) =>
  value === null || value === undefined ? "–" : format(value, ...more);

export const number = orDash((value, digits = 0) =>
  value.toLocaleString(undefined, {
    minimumFractionDigits: digits,
    maximumFractionDigits: digits,
    signDisplay: "negative",
  })
);
export const metres = orDash((value, digits = 1) => `${number(value, digits)} m`);
export const distance = orDash((m) =>
  m < 1000 ? metres(m, 0) : `${number(m / 1000, m < 10_000 ? 2 : m < 1e6 ? 1 : 0)} km`
);
export const speed = orDash((mps) => `${number(mps * 3.6, 1)} km/h`);
export const percent = orDash((share, digits = 0) => `${number(share * 100, digits)}%`);
export const date = orDash((time) =>
  new Date(time).toLocaleDateString([], { dateStyle: "medium" })
);
export const dateTime = orDash((time) =>
  new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" })
);

/** Such as 1:02:03 or 2:03, with `digits` of a second. */
export const duration = orDash((seconds, digits = 0) => {
  const total = Number(seconds.toFixed(digits));
  const [hours, minutes] = [Math.floor(total / 3600), Math.floor(total / 60) % 60];
  const rest = (total % 60).toFixed(digits).padStart(digits ? digits + 3 : 2, "0");
  return hours ? `${hours}:${String(minutes).padStart(2, "0")}:${rest}` : `${minutes}:${rest}`;
});

/** `too_few_passes` becomes "Too few passes". */
export const words = orDash((code) => code[0].toUpperCase() + code.slice(1).replaceAll("_", " "));
export const count = (n, one, many = `${one}s`) => `${number(n)} ${n === 1 ? one : many}`;

/** The zone in which times are shown, and in which a date filter is meant. */
export const TIME_ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;
