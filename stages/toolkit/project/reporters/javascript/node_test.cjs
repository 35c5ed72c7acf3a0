// Starts Node's own test runner with Arcus's reporter. Node reads `--test` before any listener can load, so bin/node
// and `redirectChildProcesses` send such a command here first.
const childProcess = require("child_process");
const path = require("path");
const events = require("./events.cjs");

const { settings } = events;
const LAUNCHER = path.join(__dirname, "start_node_test.cjs");
const REPORTER = path.join(__dirname, "node_reporter.cjs");
const withOursFirst = (pair) => `PATH=${path.join(__dirname, "bin")}:${pair.slice("PATH=".length)}`;
const UNWANTED_FLAGS = ["--watch", "--experimental-test-coverage", "--test-update-snapshots"];
const UNWANTED_OPTIONS = [
  ...["--test-reporter", "--test-reporter-destination", "--test-shard"],
  ...["--test-coverage-lines", "--test-coverage-branches", "--test-coverage-functions"],
];

// Runs `node WORDS` in place of this process.
function run(given, { canSelectFiles }) {
  let words = events.without(given, UNWANTED_FLAGS, UNWANTED_OPTIONS);
  if (events.selectedFiles && canSelectFiles) words = events.withSelectedFiles(words) ?? events.skipRun();
  const flags = ["--test-reporter=spec", "--test-reporter-destination=stdout"];
  flags.push(`--test-reporter=${REPORTER}`, `--test-reporter-destination=${settings.events}-${process.pid}`);
  if (settings.coverage) flags.push("--experimental-test-coverage");
  if (events.selectedTitles.length) {
    // Node matches one title at a time, and a subtest runs only if those around it do.
    flags.push(`--test-name-pattern=^(${events.selectedTitles.flat().map(events.escapeRegExp).join("|")})$`);
  }
  events.becomeRunner();
  const env = { ...process.env, ARCUS_NODE_EVENTS: settings.events };
  process.exit(childProcess.spawnSync(process.execPath, [...flags, ...words], { stdio: "inherit", env }).status ?? 1);
}

// Some programs would go round bin/node: tsx starts Node by its full path, and Yarn puts its own first on the PATH.
function redirectChildProcesses() {
  const { prototype } = childProcess.ChildProcess;
  const { spawn } = prototype;
  prototype.spawn = function (options) {
    if (!events.state.isRunner) {
      if (options.file === process.execPath && options.args.includes("--test")) options.args.splice(1, 0, LAUNCHER);
      options.envPairs = options.envPairs?.map((pair) => (pair.startsWith("PATH=") ? withOursFirst(pair) : pair));
    }
    return spawn.call(this, options);
  };
}

// For a command, such as borp, that runs the tests through the `run` function of node:test.
function prepare() {
  const nodeTest = require("node:test");
  const { run: runTests } = nodeTest;
  nodeTest.run = (options) => {
    events.becomeRunner();
    const stream = runTests({ ...options, watch: false });
    require(REPORTER).listenTo(stream, settings.events);
    return stream;
  };
  require("module").syncBuiltinESMExports();
}

module.exports = { run, redirectChildProcesses, prepare };
