// Turns Jest's JSON report, which Vitest writes too, and an lcov file into events.
const fs = require("fs");
const path = require("path");
const { atExit, becomeRunner, escapeRegExp, selectedTitles, settings, write } = require("./events.cjs");

// Runners join a test's titles with a space, or with ` > `.
const namePattern = selectedTitles.map((titles) => titles.map(escapeRegExp).join("( | > )")).join("|");

// Returns where the runner is to write. The files are read as it ends.
function expectReport() {
  becomeRunner();
  const folder = fs.mkdtempSync(`${settings.events}-`);
  const places = { report: path.join(folder, "report.json"), coverage: path.join(folder, "coverage") };
  const root = process.cwd();
  write("begin");
  atExit(() => {
    if (!fs.existsSync(places.report)) return;
    JSON.parse(fs.readFileSync(places.report, "utf8")).testResults.forEach(reportFile);
    const lcov = path.join(places.coverage, "lcov.info");
    if (fs.existsSync(lcov)) reportCoverage(fs.readFileSync(lcov, "utf8"), root);
    write("end");
  });
  return places;
}

function reportFile(file) {
  for (const test of file.assertionResults) {
    const name = [...(test.ancestorTitles ?? []).filter(Boolean), test.title].join(" > ");
    const status = ["passed", "failed"].includes(test.status) ? test.status : "skipped";
    write("test", { path: file.name, name, status, message: (test.failureMessages ?? []).join("\n") });
  }
  if (file.status === "failed" && !file.assertionResults.some((test) => test.status === "failed")) {
    write("load_error", { path: file.name, name: file.name, message: file.message || "A hook of this file failed." });
  }
}

function reportCoverage(lcov, root) {
  for (const record of lcov.split("end_of_record")) {
    const source = /^SF:(.*)$/m.exec(record);
    if (!source) continue;
    const rows = [...record.matchAll(/^DA:(\d+),(\d+)/gm)].map(([, line, count]) => [Number(line), Number(count)]);
    write("lines", {
      path: path.resolve(root, source[1]),
      covered: rows.filter(([, count]) => count).map(([line]) => line),
      executable: rows.map(([line]) => line),
    });
  }
}

module.exports = { expectReport, namePattern };
