// Listens to tape. Its TAP output has a line for each assertion, and names neither a test's file nor its parent.
const Module = require("module");
const { atExit, becomeRunner, callingFile, explain, isInTree, isSelected, write } = require("./events.cjs");

function describe(result) {
  if (result.error?.stack && result.operator === "error") return explain(result.error);
  const { inspect } = require("util");
  return `${result.name}\nexpected: ${inspect(result.expected)}\nactual: ${inspect(result.actual)}\nat ${result.at}`;
}

function watch(test, path, name) {
  const failures = [];
  const report = (status) => write("test", { path, name, status, message: failures.join("\n\n") });
  let hasEnded = false;
  test.once("prerun", () => write("start", { path, name }));
  test.on("test", (inner) => watch(inner, path, `${name} > ${inner.name}`));
  test.on("result", (result) => {
    if (typeof result === "string" || result.ok || result.todo) return;
    failures.push(describe(result));
    if (hasEnded) report("failed");
  });
  test.once("end", () => {
    hasEnded = true;
    if (failures.length) report("failed");
    else report(test._skip || test._todo ? "skipped" : "passed");
  });

  // tape would let an exception end the whole run.
  const { run } = test;
  test.run = () => {
    try {
      run.call(test);
    } catch (error) {
      test.error(error);
      test.end();
    }
  };
}

// Lets tape's command go on to the next file when one does not load.
function reportFilesThatDoNotLoad() {
  const { require: load } = Module.prototype;
  Module.prototype.require = function (file) {
    if (!/\/tape\/bin\//.test(this.filename ?? "") || !isInTree(file)) return load.call(this, file);
    try {
      return load.call(this, file);
    } catch (error) {
      return write("load_error", { path: file, name: file, message: explain(error) });
    }
  };
}

function patch(module) {
  const { prototype } = module.exports;
  const { push } = prototype;
  let first; // Any later harness is one that the tests themselves made.
  reportFilesThatDoNotLoad();
  prototype.push = function (test) {
    if (!first) {
      first = this;
      becomeRunner();
      write("begin");
      let isDone = false;
      this.once("done", () => (isDone = true));
      atExit(() => (isDone ? write("end") : undefined));
    }
    if (this !== first) return push.call(this, test);
    const path = callingFile();
    if (!isSelected(path, test.name)) return undefined;
    watch(test, path, test.name);
    return push.call(this, test);
  };
}

module.exports = { patch };
