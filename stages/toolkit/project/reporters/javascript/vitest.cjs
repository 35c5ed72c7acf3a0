// Listens to Vitest by rewriting its command line.
const { selectedFiles, settings, skipRun, without, withSelectedFiles } = require("./events.cjs");
const { expectReport, namePattern } = require("./json_report.cjs");

const OTHER_COMMANDS = ["bench", "list", "init", "typecheck", "--version", "--help"];
const UNWANTED_FLAGS = ["run", "watch", "dev", "--run", "--watch", "-w", "--ui", "-u", "--update", "--changed"];
const UNWANTED_OPTIONS = ["--reporter", "--outputFile", "--outputFile.json", "--bail", "--shard"];

function isInstalled(name) {
  try {
    return Boolean(require.resolve(`${name}/package.json`, { paths: [process.cwd()] }));
  } catch {
    return false;
  }
}

function coverageFlags(folder) {
  const provider = ["v8", "istanbul"].find((name) => isInstalled(`@vitest/coverage-${name}`));
  if (!settings.coverage || !provider) return ["--coverage.enabled=false"];
  const limits = ["lines", "functions", "branches", "statements"].map((kind) => `thresholds.${kind}=0`);
  const options = ["enabled", `provider=${provider}`, "reporter=lcovonly", `reportsDirectory=${folder}`];
  return [...options, ...limits, "reportOnFailure"].map((option) => `--coverage.${option}`);
}

function prepare() {
  let words = process.argv.slice(2);
  if (words.some((word) => OTHER_COMMANDS.includes(word))) return;
  words = without(words, [...UNWANTED_FLAGS, "--", "--passWithNoTests"], UNWANTED_OPTIONS);
  words = words.filter((word) => !/^--(no-)?coverage/.test(word));
  if (selectedFiles) words = withSelectedFiles(words) ?? skipRun();
  if (namePattern) words = [...without(words, [], ["-t", "--testNamePattern"]), `--testNamePattern=${namePattern}`];
  const places = expectReport();
  const reporting = ["--reporter=default", "--reporter=json", `--outputFile.json=${places.report}`];
  const flags = [...reporting, ...coverageFlags(places.coverage), "--bail=0", "--passWithNoTests"];
  process.argv.splice(2, Infinity, "run", ...words, ...flags);
}

module.exports = { prepare };
