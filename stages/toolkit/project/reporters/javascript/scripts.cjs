// Listens to a test file that is run as a program, by `node test.js` or by node-tap, and records what it prints.
const fs = require("fs");
const path = require("path");
const events = require("./events.cjs");

const NAMED_AS_A_TEST = /(^|[/._-])(tests?|specs?)([/._-]|$)/;

// node-tap's command starts each file as a program.
function prepare() {
  process.argv = events.without(process.argv, ["--bail", "-b", "--snapshot", "--watch", "-w", "--changed", "-n"]);
  delete process.env.TAP_SNAPSHOT;
}

function listen(file) {
  const isUnderTap = Boolean(process.env.TAP_CHILD_ID);
  if (!events.isInTree(file)) return;
  if (!isUnderTap && !NAMED_AS_A_TEST.test(path.relative(events.settings.root, file))) return;
  if (isUnderTap) {
    delete process.env.ARCUS_JAVASCRIPT;
    process.env.TAP_BAIL = "0";
    if (events.selectedFiles && !events.selectedFiles.includes(file)) {
      fs.writeSync(1, "TAP version 13\n1..0 # SKIP\n");
      events.skipRun();
    }
  } else if (/["']node:test["']/.test(fs.readFileSync(file, "utf8"))) {
    require("./node_test.cjs").run([...process.execArgv, ...process.argv.slice(1)], { canSelectFiles: false });
  }
  record(file);
}

function record(file) {
  let output = "";
  let crash = "";
  const { write } = process.stdout;
  process.stdout.write = function (chunk) {
    output += chunk;
    return write.apply(this, arguments);
  };
  process.on("uncaughtExceptionMonitor", (error) => {
    crash = crash || events.explain(error);
  });
  events.state.reportScript = (code) => events.append(events.settings.scripts, { path: file, output, crash, code });
}

module.exports = { prepare, listen };
