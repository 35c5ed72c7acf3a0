// Listens to uvu, which has no reporters. A suite can only be reached as uvu binds it to its `runner` function.
const fs = require("fs");
const { resolve } = require("path");
const { atExit, becomeRunner, callingFile, explain, isSelected, without, write } = require("./events.cjs");

let hasRunATest = false;

function listened({ name: title, handler }, path, suiteName) {
  const name = suiteName ? `${suiteName} > ${title}` : title;
  if (!isSelected(path, name)) return [];
  async function run(state) {
    hasRunATest = true;
    write("start", { path, name });
    try {
      await handler(state);
    } catch (error) {
      write("test", { path, name, status: "failed", message: `${explain(error)}\n${error?.details ?? ""}` });
      throw error;
    }
    write("test", { path, name, status: "passed" });
  }
  return [{ name: title, handler: run }];
}

// uvu stops at the first file that does not load. That is the last in its queue, named from the folder that it was given.
function reportUnloaded(error) {
  const name = globalThis.UVU_QUEUE?.at(-1)?.[0];
  if (!name) return;
  const path = [...process.argv.slice(2), "."].map((folder) => resolve(folder, name)).find(fs.existsSync);
  write("load_error", { path, name, message: explain(error) });
}

function prepare() {
  process.argv = without(process.argv, ["--bail", "-b"]);
  becomeRunner();
  write("begin");
  const { error: printError } = console;
  let lastError;
  console.error = (...parts) => printError((lastError = parts[0]), ...parts.slice(1));
  atExit(() => {
    if (lastError && !hasRunATest) reportUnloaded(lastError);
    write("end");
  });
  const { bind } = Function.prototype;
  Function.prototype.bind = function (...parameters) {
    const [, suite, suiteName] = parameters;
    if (this.name === "runner" && suite?.bEach) {
      const path = callingFile();
      const list = suite.only.length ? "only" : "tests";
      suite[list] = suite[list].flatMap((test) => listened(test, path, suiteName));
    }
    return bind.apply(this, parameters);
  };
}

module.exports = { prepare };
