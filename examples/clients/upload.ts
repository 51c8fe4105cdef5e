// Uploads a ride and prints the leaderboard round each effort: upload.ts URL TOKEN FILE

import { readFile } from "node:fs/promises";
import process from "node:process";

import { client } from "./trodden-client/client.gen";
import { getLeaderboard, type PlacedEffort, uploadActivity } from "./trodden-client/index";

const [baseUrl, auth, path] = process.argv.slice(2);
client.setConfig({ baseUrl, auth });

const { data: upload, error } = await uploadActivity({
  body: new Blob([new Uint8Array(await readFile(path))]),
  query: { visibility: "public" },
});
if (error) {
  console.error(error.detail);
  process.exit(1);
}

async function show(effort: PlacedEffort) {
  console.log(`${effort.segment_name}: rank ${effort.rank}`);
  const { data: board } = await getLeaderboard({
    path: { segment_id: effort.segment_id },
    query: { around: effort.athlete, limit: 3 },
    throwOnError: true,
  });
  for (const row of board.items) {
    console.log(`  ${row.rank}. ${row.athlete} ${row.elapsed_s.toFixed(1)} s`);
  }
}

for (const effort of upload.efforts) await show(effort);
