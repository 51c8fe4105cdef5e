// Uploads a ride straight from the browser, and shows each effort with the rows round its rider.
// Names are other people's text, so they go into the page only as `textContent`.

const form = document.querySelector("form");
const status = document.querySelector("[role=status]");
const efforts = document.querySelector("main");

async function call(path, query = {}, options = {}) {
  const url = `${form.service.value.replace(/\/$/, "")}/v1/${path}?${new URLSearchParams(query)}`;
  const headers = { Authorization: `Bearer ${form.token.value}` };
  const answer = await fetch(url, { headers, ...options }).catch(() => {
    throw new Error(`trodden is down, or TRODDEN_CORS_ORIGINS lacks ${location.origin}.`);
  });
  const body = await answer.json();
  if (!answer.ok) throw new Error(body.detail);
  return body;
}

function clock(seconds) {
  const tenths = Math.round(seconds * 10);
  return `${Math.floor(tenths / 600)}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
}

function climbOf({ length_m, ascent_m, grade, category }) {
  const parts = [`${(length_m / 1000).toFixed(1)} km`];
  if (grade !== null) parts.push(`${Math.round(ascent_m)} m up`, `${(100 * grade).toFixed(1)}%`);
  if (category !== null) parts.push(`category ${category}`);
  return parts.join(" · ");
}

function resultOf(effort) {
  const parts = [clock(effort.elapsed_s)];
  if (effort.flag !== null) parts.push(`flagged: ${effort.flag}`);
  if (effort.rank !== null) parts.push(`${effort.public ? "rank" : "would rank"} ${effort.rank}`);
  if (effort.course_record) parts.push("course record");
  else if (effort.personal_record) parts.push("personal record");
  return parts.join(" · ");
}

async function sectionOf(effort) {
  const path = `segments/${effort.segment_id}`;
  const rows = effort.public ? { around: effort.athlete, limit: 5 } : { limit: 5 };
  const [segment, board] = await Promise.all([call(path), call(`${path}/leaderboard`, rows)]);
  const section = document.querySelector("template").content.cloneNode(true);
  section.querySelector("h2").textContent = segment.name;
  section.querySelector(".climb").textContent = climbOf(segment);
  section.querySelector(".result").textContent = resultOf(effort);
  for (const { rank, athlete, elapsed_s } of board.items) {
    const row = section.querySelector("tbody").insertRow();
    if (athlete === effort.athlete) row.ariaCurrent = "true";
    for (const text of [rank, athlete, clock(elapsed_s)]) row.insertCell().textContent = text;
  }
  return section;
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  status.textContent = "Uploading…";
  efforts.replaceChildren();
  try {
    const visibility = form.shared.checked ? "public" : "private";
    const file = { method: "POST", body: form.ride.files[0] };
    const ride = await call("activities", { sport: "ride", visibility }, file);
    efforts.replaceChildren(...await Promise.all(ride.efforts.map(sectionOf)));
    const km = (ride.distance_m / 1000).toFixed(1);
    status.textContent = `Saved ${km} km. Efforts: ${ride.efforts.length}.`;
  } catch (error) {
    status.textContent = error.message;
  }
});
