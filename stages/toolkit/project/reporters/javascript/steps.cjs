// Keeps one program of a package script from hiding the next. In `xo && ava`, each of the two is a step.
// A step that fails is recorded and exits with 0, and a known linter is not run, since Arcus runs it as a check.
const path = require("path");
const { append, atExit, settings, state } = require("./events.cjs");

const PACKAGE_MANAGERS = /^(npm|pnpm|yarn|cli-dist|corepack)\b/;
// These start the real steps.
const WRAPPERS = /^(cross-env|dotenv|env-cmd|npm-run-all2?|concurrently|wireit|turbo|lerna|nx|glob|tsx)(-cli|-bin)?$/;
// These do too, and fail for low coverage or for a failed test, which Arcus judges itself.
const COVERAGE_TOOLS = /^(c8|nyc|istanbul|tap)$/;

function isCheck(name, file) {
  if (["typescript", "vue-tsc"].includes(name)) return /tsc/.test(file) && process.argv.includes("--noEmit");
  return settings.checks.includes(name);
}

function keepGoingAfter(program) {
  const isStep = (settings.steps || process.env.npm_lifecycle_event) && !process.env.ARCUS_INSIDE_STEP;
  const name = program.name ?? path.basename(program.file).replace("start_node_test.cjs", "node --test");
  const isAfterTheTests = process.env.npm_lifecycle_event?.startsWith("posttest");
  if (isStep && (isAfterTheTests || isCheck(program.name, program.file))) process.exit(0);

  const isManager = PACKAGE_MANAGERS.test(name);
  const label = isManager ? [name, ...process.argv.slice(2, 4)].join(" ") : name;
  atExit((code) => {
    if (state.reportScript && !state.isRunner) {
      state.reportScript(code);
      return 0;
    }
    if (!isStep && !state.isRunner) return code;
    const failure = { name: label, code, is_runner: state.isRunner };
    if (code && !COVERAGE_TOOLS.test(name)) append(settings.failedSteps, failure);
    return 0;
  });
  if (isStep && !isManager && !WRAPPERS.test(name) && !COVERAGE_TOOLS.test(name)) process.env.ARCUS_INSIDE_STEP = "1";
  if ((isStep || process.env.TAP_CHILD_ID) && !program.name) require("./scripts.cjs").listen(program.file);
}

module.exports = { keepGoingAfter };
