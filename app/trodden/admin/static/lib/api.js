// The REST API. Each call gives the answer's JSON, or throws an ApiError.
import { queryString, viewSignal } from "./router.js";
import { forgetToken, token } from "./session.js";
import { plain } from "./wording.js";

const UNREACHABLE = "The service does not answer. Check that it is running, and try again.";

export class ApiError extends Error {
  constructor(status, code, detail) {
    super(plain(detail));
    Object.assign(this, { status, code });
  }
}

/** The service may sit under a proxy's prefix, so paths are taken from the page's parent. */
export const root = new URL("..", location.href).href.slice(0, -1);
export const authorization = (secret = token()) => ({ Authorization: `Bearer ${secret}` });

/** It is dropped when the view is left, unless `signal` is another or null. */
export const get = (path, query, signal = viewSignal()) =>
  json("GET", path, undefined, query, signal);
export const post = (path, body, query) => json("POST", path, body, query);
export const put = (path, body) => json("PUT", path, body);
export const patch = (path, body) => json("PATCH", path, body);
export const remove = (path) => json("DELETE", path);

/** The items of every page. */
export async function all(path, query) {
  const items = [];
  let after = null;
  do {
    const page = await get(path, { limit: 1000, ...query, after });
    items.push(...page.items);
    after = page.next;
  } while (after !== null);
  return items;
}

/** Saves an answer as a file. */
export async function download(path, query, fileName) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await (await send("GET", path, undefined, query)).blob());
  link.download = fileName;
  link.click();
  URL.revokeObjectURL(link.href);
}

/** Posts a file as the body, and tells `onProgress` the share sent, which `fetch` cannot. */
export function upload(path, file, query, onProgress = () => {}) {
  return new Promise((resolve, reject) => {
    const secret = requireToken();
    const request = new XMLHttpRequest();
    request.open("POST", root + path + queryString(query));
    request.responseType = "json";
    request.setRequestHeader("Authorization", authorization(secret).Authorization);
    request.setRequestHeader("Content-Type", "application/octet-stream");
    request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    request.onerror = () => reject(new ApiError(0, "unreachable", UNREACHABLE));
    request.onload = () => {
      if (request.status < 400) resolve(request.response);
      else reject(refusal(request.status, request.response, secret));
    };
    request.send(file);
  });
}

async function json(...request) {
  const response = await send(...request);
  return response.status === 204 ? null : response.json();
}

/** With no `signal`, as for a change, it is carried through even if the view is left. */
async function send(method, path, body, query, signal = null) {
  const secret = requireToken();
  const response = await fetch(root + path + queryString(query), {
    method,
    headers: { ...authorization(secret), "Content-Type": "application/json" },
    body: JSON.stringify(body),
    signal,
  }).catch((error) => {
    throw error.name === "AbortError" ? error : new ApiError(0, "unreachable", UNREACHABLE);
  });
  if (response.ok) return response;
  throw refusal(response.status, await response.json().catch(() => null), secret);
}

function requireToken() {
  if (token() === null) throw new ApiError(401, null, "Sign in to go on.");
  return token();
}

/** A proxy's answer has no problem in it. */
function refusal(status, problem, secret) {
  // Someone may have signed in with another token since this one was sent.
  if (status === 401 && secret === token()) forgetToken();
  return new ApiError(status, problem?.code, problem?.detail ?? `The service answered ${status}.`);
}
