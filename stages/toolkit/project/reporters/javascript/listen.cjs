// Loaded into every Node process of a test command, through NODE_OPTIONS. It attaches to whichever runner starts.
const fs = require("fs");
const Module = require("module");

// Libraries that are patched as they load, so that any program which uses them is heard.
const LIBRARIES = [
  [/\/node_modules\/@jest\/core\/build\/(jest|index)\.js$/, "./jest.cjs"],
  [/\/node_modules\/mocha\/lib\/mocha\.c?js$/, "./mocha.cjs"],
  [/\/node_modules\/(tape|fresh-tape)\/lib\/results\.js$/, "./tape.cjs"],
  [/\/node_modules\/jasmine\/lib\/jasmine\.js$/, "./jasmine.cjs"],
];
// Packages whose command is prepared before it starts.
const COMMANDS = {
  ava: "./ava.cjs",
  borp: "./node_test.cjs",
  mocha: "./mocha.cjs",
  tap: "./scripts.cjs",
  uvu: "./uvu.cjs",
  vitest: "./vitest.cjs",
};

function patchLibrariesAsTheyLoad() {
  const { load } = Module.prototype;
  Module.prototype.load = function (file) {
    const result = load.apply(this, arguments);
    const library = LIBRARIES.find(([pattern]) => pattern.test(file));
    if (library) require(library[1]).patch(this);
    return result;
  };
}

// The file that Node was asked to run, and the installed package that it belongs to, if any.
function mainProgram() {
  let file;
  try {
    file = fs.realpathSync(require.resolve(process.argv[1]));
  } catch {
    return null; // `node -e`, or a missing file, which Node reports itself.
  }
  const [, folder, name] = /^(.*\/(?:node_modules|nodejs)\/(?:@[^/]+\/)?([^/]+))\//.exec(file) ?? [];
  return { file, folder, name };
}

function listen() {
  const program = process.argv[1]?.startsWith("/") && mainProgram();
  if (!program) return;
  require("./keep_going.cjs").keepGoingAfter(program);
  require("./node_test.cjs").redirectChildProcesses();
  patchLibrariesAsTheyLoad();
  if (Object.keys(COMMANDS).includes(program.name)) require(COMMANDS[program.name]).prepare(program);
}

const isUnderNodeTest = process.env.NODE_TEST_CONTEXT || process.execArgv.includes("--test");
if (process.env.ARCUS_JAVASCRIPT && !isUnderNodeTest && require("worker_threads").isMainThread) listen();
