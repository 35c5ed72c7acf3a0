// Takes the arguments of a `node --test` command, and runs it with Arcus's reporter.
require("./node_test.cjs").run(process.argv.slice(2), { canSelectFiles: true });
