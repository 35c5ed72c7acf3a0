// Listens to AVA's own events. Its TAP output would name a test differently when another file is added or selected.
const { pathToFileURL } = require("url");
const events = require("./events.cjs");

const { write } = events;
const FILE_FAILURES = ["uncaught-exception", "unhandled-rejection", "process-exit", "worker-failed", "hook-failed"];

function explain(error = {}) {
  const details = (error.formattedDetails ?? error.values ?? []).map((each) => `${each.label}\n${each.formatted}`);
  return [`${error.name ?? "Error"}: ${error.message ?? ""}`, ...details, error.formattedError, error.stack]
    .filter(Boolean)
    .join("\n");
}

const filesWithTests = new Set();
const failedFiles = new Set();

function report(event) {
  const test = { path: event.testFile, name: event.title };
  if (event.type === "selected-test") {
    filesWithTests.add(event.testFile);
    if (event.skip || event.todo) write("test", { ...test, status: "skipped" });
    else write("start", test);
  } else if (event.type === "test-passed") {
    write("test", { ...test, status: event.knownFailing ? "skipped" : "passed" });
  } else if (event.type === "test-failed") {
    write("test", { ...test, status: "failed", message: explain(event.err) });
  } else if (FILE_FAILURES.includes(event.type) && !failedFiles.has(event.testFile)) {
    failedFiles.add(event.testFile);
    const message = event.err ? explain(event.err) : "The file's process ended early.";
    if (filesWithTests.has(event.testFile)) write("test", { ...test, name: "(outside any test)", message });
    else write("load_error", { path: event.testFile, name: event.testFile, message });
  }
}

function prepare({ folder }) {
  const unwanted = ["--watch", "-w", "--update-snapshots", "-u", "--fail-fast"];
  let words = events.without(process.argv.slice(2), unwanted);
  if (events.selectedFiles) words = events.withSelectedFiles(words) ?? events.skipRun();
  // AVA reads a leading `!` as "all but".
  const titles = events.selectedTitles.map((each) => each.join(" > "));
  const matches = titles.some((title) => /^!|^\(outside/.test(title)) ? [] : titles.map((title) => `--match=${title}`);
  process.argv.splice(2, Infinity, ...words, ...matches, "--no-fail-fast");
  events.becomeRunner();
  write("begin");
  events.atExit(() => write("end"));
  // This settles long before the first test file has started.
  import(pathToFileURL(`${folder}/lib/run-status.js`)).then(({ default: { prototype } }) => {
    const { emitStateChange } = prototype;
    prototype.emitStateChange = function (event) {
      report(event);
      return emitStateChange.call(this, event);
    };
  });
}

module.exports = { prepare };
