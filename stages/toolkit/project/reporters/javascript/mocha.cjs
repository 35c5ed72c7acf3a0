// Listens to Mocha. A file that does not load is reported, and the others still run.
const { becomeRunner, explain, isSelected, without, write } = require("./events.cjs");

const FIRST_WITH_PARALLEL_MODE = 8;
const nameOf = (test) => (test.parent?.title ? `${nameOf(test.parent)} > ${test.title}` : test.title);
const fullName = (test) => (test.titlePath ? test.titlePath().join(" > ") : nameOf(test));

function prepare({ folder }) {
  process.argv = without(process.argv, ["--watch", "-w", "--parallel", "-p"]);
  const major = parseInt(require(`${folder}/package.json`).version, 10);
  if (major >= FIRST_WITH_PARALLEL_MODE) process.argv.splice(2, 0, "--no-parallel");
}

function Reporter(runner) {
  const finish = (status) => (test, error) => {
    const [name, message] = [fullName(test), status === "failed" ? explain(error) : ""];
    write("test", { path: test.file ?? test.parent?.file, name, status, message });
    if (message) console.log(`${name}\n${message}\n`);
  };
  runner.on("pass", finish("passed"));
  runner.on("fail", finish("failed"));
  runner.on("pending", finish("skipped"));
  runner.on("end", () => write("end"));
}

function patch(module) {
  const { prototype } = module.exports;
  const { loadFiles, loadFilesAsync, run } = prototype;
  const unloaded = new Set();
  let first; // Any later instance is one that the tests themselves made.

  function isOurs(mocha) {
    if (!first) {
      first = mocha;
      becomeRunner();
      write("begin");
    }
    return mocha === first;
  }

  function reportUnloaded(mocha, file, error) {
    const path = require("path").resolve(file);
    unloaded.add(path);
    write("load_error", { path, name: file, message: explain(error) });
    mocha.ui(mocha.options.ui); // An error inside `describe` leaves it open, and the next file would land in it.
  }

  function prune(suite) {
    suite.bail(false);
    suite.tests = suite.tests.filter((test) => !unloaded.has(test.file) && isSelected(test.file, fullName(test)));
    suite.suites.forEach(prune);
  }

  prototype.loadFiles = function (done) {
    if (!isOurs(this)) return loadFiles.call(this, done);
    const { files } = this;
    for (const file of files) {
      this.files = [file];
      try {
        loadFiles.call(this);
      } catch (error) {
        reportUnloaded(this, file, error);
      }
    }
    this.files = files;
    prune(this.suite);
    return done?.();
  };

  if (loadFilesAsync) {
    prototype.loadFilesAsync = async function (options) {
      if (!isOurs(this)) return loadFilesAsync.call(this, options);
      const { files } = this;
      for (const file of files) {
        this.files = [file];
        await loadFilesAsync.call(this, options).catch((error) => reportUnloaded(this, file, error));
      }
      this.files = files;
      return prune(this.suite);
    };
  }

  prototype.run = function (done) {
    if (isOurs(this)) this.reporter(Reporter);
    return run.call(this, done);
  };
}

module.exports = { prepare, patch };
