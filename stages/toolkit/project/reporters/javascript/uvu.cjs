// Listens to uvu, which has no reporters. A suite can only be reached as uvu binds it to its `runner` function.
const { atExit, becomeRunner, callingFile, explain, isSelected, without, write } = require("./events.cjs");

function listened({ name: title, handler }, path, suiteName) {
  const name = suiteName ? `${suiteName} > ${title}` : title;
  if (!isSelected(path, name)) return [];
  write("start", { path, name });
  async function run(state) {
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

function prepare() {
  process.argv = without(process.argv, ["--bail", "-b"]);
  becomeRunner();
  write("begin");
  atExit(() => write("end"));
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
