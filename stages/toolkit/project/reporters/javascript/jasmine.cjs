// Listens to Jasmine. It cannot select by file and name together, so all its tests run.
const { resolve } = require("path");
const { becomeRunner, explain, state, write } = require("./events.cjs");

function reporter() {
  const titles = [];
  const failuresOf = (result) => (result.failedExpectations ?? []).map((each) => `${each.message}\n${each.stack}`);
  const report = (result, name, status) =>
    write("test", { path: result.filename, name, status, message: failuresOf(result).join("\n") });
  return {
    suiteStarted: (suite) => titles.push(suite.description),
    specDone(spec) {
      const status = ["passed", "failed"].includes(spec.status) ? spec.status : "skipped";
      report(spec, [...titles, spec.description].join(" > "), status);
    },
    suiteDone(suite) {
      if (failuresOf(suite).length) report(suite, titles.join(" > "), "error");
      titles.pop();
    },
    jasmineDone: () => write("end"),
  };
}

function patch(module) {
  const { prototype } = module.exports;
  const { execute } = prototype;
  const Loader = module.require("./loader");
  const { load } = Loader.prototype;
  Loader.prototype.load = function (file) {
    if (!state.isRunner) return load.call(this, file);
    const report = (error) => write("load_error", { path: resolve(file), name: file, message: explain(error) });
    return new Promise((done) => done(load.call(this, file))).catch(report);
  };
  prototype.execute = function (...parameters) {
    if (!state.isRunner) {
      becomeRunner();
      write("begin");
      this.env.configure({ stopOnSpecFailure: false, random: false });
      this.env.addReporter(reporter());
    }
    return execute.apply(this, parameters);
  };
}

module.exports = { patch };
