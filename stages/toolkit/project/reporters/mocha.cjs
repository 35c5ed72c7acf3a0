// A reporter for Mocha that writes Arcus's events.
const { openSync, readFileSync, writeSync } = require("node:fs");

module.exports = function Reporter(runner) {
  const events = openSync(JSON.parse(readFileSync(process.env.ARCUS_REPORTER, "utf8")).events, "a");
  const write = (event, details) => writeSync(events, `${JSON.stringify({ event, ...details })}\n`);
  const finish = (status) => (test, error) => {
    const name = test.titlePath().join(" > ");
    const message = error ? String(error.stack ?? error.message ?? error) : "";
    write("test", { path: test.file ?? test.parent?.file, name, status, message });
    if (error) console.log(`${name}\n${message}\n`);
  };
  write("begin");
  runner.on("pass", finish("passed"));
  runner.on("fail", finish("failed"));
  runner.on("pending", finish("skipped"));
  runner.on("end", () => write("end"));
};
