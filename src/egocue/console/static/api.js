// The token travels in a header, which no other site can make the browser send.

export const RETRY_MS = 1500;
const SILENCE_MS = 40000; // The server writes at least every 15 s.

export const token = {
  get: () => localStorage.getItem("token"),
  set: (value) => localStorage.setItem("token", value),
  clear: () => localStorage.removeItem("token"),
};

export async function request(method, path, body, signal) {
  const isPicture = body instanceof Blob;
  const headers = { Authorization: `Bearer ${encodeURI(token.get())}` };
  if (body) headers["Content-Type"] = isPicture ? body.type : "application/json";
  let response;
  try {
    response = await fetch(`/api${path}`, { method, headers, signal, body: isPicture ? body : JSON.stringify(body) });
  } catch {
    throw new Error("egocue cannot be reached.");
  }
  if (response.ok) return response;
  if (response.status === 401) dispatchEvent(new Event("refused"));
  const problem = await response.json().catch(() => ({ detail: `The server answered ${response.status}.` }));
  throw Object.assign(new Error(problem.detail), { status: response.status });
}

export async function call(method, path, body) {
  const response = await request(method, path, body);
  return response.status === 200 ? response.json() : null;
}

export const get = (path, query = {}) => call("GET", `${path}?${new URLSearchParams(query)}`);
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Calls the handler named after each event, and `lost` with the error whenever it has to connect again. */
export async function listen(handlers, signal) {
  while (!signal.aborted) {
    const attempt = new AbortController();
    const giveUp = () => attempt.abort();
    let cause = new Error("egocue cannot be reached.");
    let timer = setTimeout(giveUp, SILENCE_MS);
    signal.addEventListener("abort", giveUp);
    try {
      const response = await request("GET", "/events", undefined, attempt.signal);
      const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
      for (let rest = "", read; !(read = await reader.read()).done; ) {
        clearTimeout(timer);
        timer = setTimeout(giveUp, SILENCE_MS);
        const blocks = (rest + read.value).split("\n\n");
        rest = blocks.pop();
        for (const block of blocks) {
          const [, name, data] = block.match(/^event: (\w+)\ndata: (.*)$/s) ?? [];
          if (name) handlers[name]?.(JSON.parse(data));
        }
      }
    } catch (error) {
      if (error.status) cause = error;
    }
    giveUp();
    clearTimeout(timer);
    signal.removeEventListener("abort", giveUp);
    if (signal.aborted) return;
    handlers.lost(cause);
    await sleep(RETRY_MS);
  }
}
