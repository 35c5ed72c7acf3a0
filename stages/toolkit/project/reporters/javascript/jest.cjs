// Listens to Jest by overriding the options of `runCLI`, which every way of starting it calls.
const path = require("path");
const { selectedFiles, settings, state } = require("./events.cjs");
const { expectReport, namePattern } = require("./json_report.cjs");

function optionsFor(given) {
  const places = expectReport();
  const options = {
    ...given,
    ...{ watch: false, watchAll: false, bail: 0, updateSnapshot: false, ci: true, shard: undefined },
    ...{ onlyChanged: false, lastCommit: false, changedSince: undefined, passWithNoTests: true },
    ...{ json: true, outputFile: places.report, cacheDirectory: path.join(settings.cache, "jest") },
    ...{ coverage: settings.coverage, collectCoverage: settings.coverage, coverageThreshold: "{}" },
    ...{ coverageReporters: ["lcovonly"], coverageDirectory: places.coverage },
  };
  if (selectedFiles) {
    Object.assign(options, { _: selectedFiles, runTestsByPath: true, testPathPattern: [], testPathPatterns: [] });
  }
  if (namePattern) options.testNamePattern = namePattern;
  return options;
}

function patch(module) {
  const { runCLI } = module.exports;
  if (!runCLI) return;
  const listened = (options, ...rest) => runCLI(state.isRunner ? options : optionsFor(options), ...rest);
  module.exports = { ...module.exports, __esModule: true, runCLI: listened };
}

module.exports = { patch };
