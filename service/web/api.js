// Talks to the server. A failure is a Problem, whose message is fit to show.

export const UNREACHABLE = 0;
const PARALLEL_REQUESTS = 4;

export class Problem extends Error {
  constructor(status, detail) {
    const unreachable = "Likeness is not answering. Check that it is running, and that you are online.";
    super(detail ?? (status === UNREACHABLE ? unreachable : `The server answered ${status}.`));
    this.status = status;
    if (status === 401) dispatchEvent(new Event("token-needed"));
  }

  /** Whether the same request may work in a moment. */
  get isTransient() {
    return [UNREACHABLE, 502, 503, 504].includes(this.status);
  }
}

/** A list repeats its name, and an empty value is left out. */
export function queryString(values) {
  const pairs = Object.entries(values).flatMap(([name, value]) =>
    [value].flat().filter((item) => item != null && item !== "").map((item) => [name, item]));
  return pairs.length ? `?${new URLSearchParams(pairs)}` : "";
}

export async function request(method, path, { query = {}, json, ...options } = {}) {
  if (json) {
    options.body = JSON.stringify(json);
    options.headers = { "Content-Type": "application/json" };
  }
  let response, text;
  try {
    response = await fetch(path + queryString(query), { method, ...options });
    text = await response.text();
  } catch {
    throw new Problem(UNREACHABLE);
  }
  return parseResponse(response.status, text);
}

export const get = (path, query, signal) => request("GET", path, { query, signal });

/** Posts a form by XMLHttpRequest, because fetch cannot say how much has been sent. */
export async function postWithProgress(path, form, onProgress, signal) {
  signal.throwIfAborted();
  const xhr = new XMLHttpRequest();
  const abort = () => xhr.abort();
  signal.addEventListener("abort", abort);
  // Once all is sent the server may have it, and only its answer says under which job.
  xhr.upload.onload = () => signal.removeEventListener("abort", abort);
  await new Promise((resolve) => {
    xhr.upload.onprogress = (event) => onProgress(event.loaded / (event.total || 1));
    xhr.onloadend = resolve;
    xhr.open("POST", path);
    xhr.send(form);
  });
  return parseResponse(xhr.status, xhr.responseText);
}

/** Maps `values` through an async function, a few at a time. */
export async function inParallel(values, map) {
  const results = [];
  const queue = values.entries();
  const work = async () => {
    for (const [index, value] of queue) results[index] = await map(value);
  };
  await Promise.all(Array.from({ length: PARALLEL_REQUESTS }, work));
  return results;
}

function parseResponse(status, text) {
  let body = null;
  try {
    body = JSON.parse(text);
  } catch {
    // A 204 has no body, and a proxy's error is not JSON.
  }
  if (status < 200 || status > 299) throw new Problem(status, body?.detail);
  return body;
}
