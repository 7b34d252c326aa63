// Small web servers on loopback: a file host, and a relay that counts what passes through it.

import { once } from "node:events";
import { createReadStream, existsSync, statSync } from "node:fs";
import { createServer, request as forward } from "node:http";
import { extname, join } from "node:path";

const TYPES = {
  ".css": "text/css",
  ".html": "text/html",
  ".js": "text/javascript",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};

/** Each request is logged with the bytes of its answer's body. */
async function listen(test, handle) {
  const log = [];
  const server = createServer((request, response) => {
    const entry = { method: request.method, path: request.url, bytes: 0 };
    log.push(entry);
    handle(request, response, entry);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  test.after(() => (server.close(), server.closeAllConnections()));
  const bytesOf = (pattern) =>
    log.filter(({ path }) => pattern.test(path)).reduce((sum, { bytes }) => sum + bytes, 0);
  return { url: `http://127.0.0.1:${server.address().port}/`, log, bytesOf };
}

/** Serves a folder. With `cors` any site may read it, though not the `Content-Range` header. */
export function fileHost(test, folder, { ranges = true, cors = false } = {}) {
  return listen(test, (request, response, entry) => {
    const { pathname } = new URL(request.url, "http://localhost");
    const path = join(folder, pathname === "/" ? "index.html" : pathname);
    if (cors) response.setHeader("access-control-allow-origin", "*");
    if (!existsSync(path)) return response.writeHead(404).end();
    const { size, mtime } = statSync(path);
    response.setHeader("content-type", TYPES[extname(path)] ?? "application/octet-stream");
    response.setHeader("last-modified", mtime.toUTCString());
    const [, first, last] = (ranges && /^bytes=(\d+)-(\d*)$/.exec(request.headers.range)) || [];
    if (Number(first) >= size) return response.writeHead(416).end();
    const [start, end] = [Number(first ?? 0), Math.min(last ? Number(last) + 1 : Infinity, size)];
    if (first) {
      response.statusCode = 206;
      response.setHeader("content-range", `bytes ${start}-${end - 1}/${size}`);
    }
    entry.bytes = request.method === "HEAD" ? 0 : end - start;
    response.setHeader("content-length", end - start);
    if (entry.bytes === 0) response.end();
    else createReadStream(path, { start, end: end - 1 }).pipe(response);
  });
}

/** Passes requests on to a server of the test's own. */
export function relay(test, url) {
  return listen(test, (request, response, entry) => {
    const { method, headers } = request;
    const onward = forward(new URL(request.url, url), { method, headers }, (answer) => {
      answer
        .on("data", (part) => (entry.bytes += part.length))
        .on("error", () => response.destroy());
      answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    });
    request.pipe(onward.on("error", () => response.destroy()));
  });
}
