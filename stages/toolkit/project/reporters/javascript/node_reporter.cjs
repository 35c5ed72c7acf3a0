// A reporter for node:test that writes Arcus's events.
const { appendFileSync } = require("fs");
const { basename, resolve } = require("path");
const { fileURLToPath } = require("url");
const explain = require("./explain.cjs");

const pathOf = (file) => (file?.startsWith("file:") ? fileURLToPath(file) : file && resolve(file));

// Returns a handler for each kind of node:test's events, and one for the end.
function handlers(eventsFile) {
  const write = (event, details) => appendFileSync(eventsFile, `${JSON.stringify({ event, ...details })}\n`);
  const titles = [];
  const printed = new Map();

  function finish(data, failed) {
    const path = pathOf(data.file ?? data.name);
    const { error, type } = data.details ?? {};
    const thrown = error?.cause ?? error;
    // Node reports a file as a test of its own when it has no tests, or fails outside them.
    if (data.nesting === 0 && resolve(data.name) === path) {
      if (failed) write("load_error", { path, name: data.name, message: printed.get(path) ?? explain(thrown) });
      else write("test", { path, name: basename(path), status: "passed" });
    } else if (type !== "suite" || (failed && error?.failureType !== "subtestsFailed")) {
      const name = [...titles.slice(0, data.nesting), data.name].join(" > ");
      const outcome = failed ? "failed" : "passed";
      const status = data.skip || data.todo ? "skipped" : outcome;
      write("test", { path, name, status, message: failed ? explain(thrown) : "" });
    }
  }

  write("begin");
  return {
    "test:start": (data) => (titles[data.nesting] = data.name),
    "test:pass": (data) => finish(data, false),
    "test:fail": (data) => finish(data, true),
    "test:stderr"({ file, message }) {
      printed.set(pathOf(file), `${printed.get(pathOf(file)) ?? ""}${message}`.slice(-8000));
    },
    "test:coverage"({ summary }) {
      for (const { path, lines = [] } of summary.files) {
        const covered = lines.filter(({ count }) => count).map(({ line }) => line);
        write("lines", { path, covered, executable: lines.map(({ line }) => line) });
      }
    },
    end: () => write("end"),
  };
}

module.exports = async function* report(source) {
  const handle = handlers(process.env.ARCUS_NODE_EVENTS);
  for await (const { type, data } of source) handle[type]?.(data);
  handle.end();
};

module.exports.listenTo = (stream, eventsFile) => {
  for (const [type, handler] of Object.entries(handlers(eventsFile))) stream.on(type, handler);
};
