// A reporter for node:test that writes Arcus's events.
import { basename, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const line = (event, details) => `${JSON.stringify({ event, ...details })}\n`;
const pathOf = (file) => (file?.startsWith("file:") ? fileURLToPath(file) : file && resolve(file));

function explain(error) {
  const cause = error?.cause ?? error;
  return String(cause?.stack ?? cause?.message ?? cause ?? "");
}

function outcome(type, data, titles, printed) {
  const path = pathOf(data.file ?? data.name);
  const { error, type: kind } = data.details ?? {};
  const failed = type === "test:fail";
  // Node reports a file as a test of its own when it has no tests, or fails outside them.
  if (data.nesting === 0 && resolve(data.name) === path) {
    if (failed) return line("load_error", { path, name: data.name, message: printed.get(path) ?? explain(error) });
    return line("test", { path, name: basename(path), status: "passed" });
  }
  if (kind === "suite" && (!failed || error?.failureType === "subtestsFailed")) return "";
  const skipped = data.skip || data.todo;
  const status = skipped ? "skipped" : failed ? "failed" : "passed";
  const name = [...titles.slice(0, data.nesting), data.name].join(" > ");
  return line("test", { path, name, status, message: failed ? explain(error) : "" });
}

export default async function* report(source) {
  const titles = [];
  const printed = new Map();
  yield line("begin");
  for await (const { type, data } of source) {
    if (type === "test:start") {
      titles[data.nesting] = data.name;
    } else if (type === "test:stderr") {
      const path = pathOf(data.file);
      printed.set(path, `${printed.get(path) ?? ""}${data.message}`.slice(-8000));
    } else if (type === "test:pass" || type === "test:fail") {
      yield outcome(type, data, titles, printed);
    } else if (type === "test:coverage") {
      for (const { path, lines = [] } of data.summary.files) {
        const covered = lines.filter(({ count }) => count).map(({ line }) => line);
        yield line("lines", { path, covered, executable: lines.map(({ line }) => line) });
      }
    }
  }
  yield line("end");
}
