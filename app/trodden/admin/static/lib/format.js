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

const ZONE_KEY = "trodden-time-zone";
export const LOCAL_ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;
/** The zone in which times are shown, and in which a date filter is meant. */
export let TIME_ZONE = localStorage.getItem(ZONE_KEY) ?? LOCAL_ZONE;

export function setTimeZone(zone) {
  TIME_ZONE = zone;
  if (zone === LOCAL_ZONE) localStorage.removeItem(ZONE_KEY);
  else localStorage.setItem(ZONE_KEY, zone);
}

const inZone = (style, locale = []) =>
  orDash((time) => new Date(time).toLocaleString(locale, { timeZone: TIME_ZONE, ...style }));
export const date = inZone({ dateStyle: "medium" });
export const dateTime = inZone({ dateStyle: "medium", timeStyle: "short" });
export const clock = inZone({ timeStyle: "short" });
/** As a date field has it, such as 2024-05-01. */
export const isoDate = inZone({ dateStyle: "short" }, "sv");
/** A day of the calendar, given as `isoDate` or as its midnight in UTC. No zone moves it. */
export const day = inZone({ dateStyle: "medium", timeZone: "UTC" });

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
