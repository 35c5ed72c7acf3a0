// Keeps one program of a package script from hiding the next. That is, `xo && ava` always reaches `ava`.
// A program that fails is recorded and exits with 0, and a known linter is not run, since Arcus runs it as a check.
const path = require("path");
const { append, atExit, settings, state } = require("./events.cjs");

const PACKAGE_MANAGERS = /^(npm|pnpm|yarn|cli-dist|corepack)\b/;
// These start the real programs.
const WRAPPERS = /^(cross-env|dotenv|env-cmd|npm-run-all2?|concurrently|wireit|turbo|lerna|nx|glob|tsx)(-cli|-bin)?$/;
// These do too, and fail for low coverage or for a failed test, which Arcus judges itself.
const COVERAGE_TOOLS = /^(c8|nyc|istanbul|tap)$/;

function isCheck(name, file) {
  if (["typescript", "vue-tsc"].includes(name)) return /tsc/.test(file) && process.argv.includes("--noEmit");
  return settings.checks.includes(name);
}

function keepGoingAfter(program) {
  const isInScript = settings.isPackageScript || process.env.npm_lifecycle_event;
  const isStartedByScript = isInScript && !process.env.ARCUS_INSIDE_PROGRAM;
  const name = program.name ?? path.basename(program.file).replace("start_node_test.cjs", "node --test");
  const isAfterTheTests = process.env.npm_lifecycle_event?.startsWith("posttest");
  if (isStartedByScript && (isAfterTheTests || isCheck(program.name, program.file))) process.exit(0);

  const isManager = PACKAGE_MANAGERS.test(name);
  const label = isManager ? [name, ...process.argv.slice(2, 4)].join(" ") : name;
  atExit((code) => {
    if (state.reportScript && !state.isRunner) {
      state.reportScript(code);
      return 0;
    }
    if (!isStartedByScript && !state.isRunner) return code;
    const failure = { name: label, code, is_runner: state.isRunner };
    if (code && !COVERAGE_TOOLS.test(name)) append(settings.failedPrograms, failure);
    return 0;
  });
  const startsOthers = isManager || WRAPPERS.test(name) || COVERAGE_TOOLS.test(name);
  if (isStartedByScript && !startsOthers) process.env.ARCUS_INSIDE_PROGRAM = "1";
  if ((isStartedByScript || process.env.TAP_CHILD_ID) && !program.name) require("./scripts.cjs").listen(program.file);
}

module.exports = { keepGoingAfter };
