// What every listener shares: Arcus's settings, the events file, and which tests are selected.
const fs = require("fs");
const path = require("path");
const explain = require("./explain.cjs");

const settings = JSON.parse(fs.readFileSync(process.env.ARCUS_JAVASCRIPT, "utf8"));
const state = { isRunner: false, reportScript: null };

const append = (file, record) => fs.appendFileSync(file, `${JSON.stringify(record)}\n`);
const write = (event, details) => append(settings.events, { event, ...details });
const isInTree = (file) => file.startsWith(`${settings.root}/`) && !file.includes("/node_modules/");

// Marks this process as a test runner. Whatever it starts belongs to the tests, and is left alone.
function becomeRunner() {
  state.isRunner = true;
  delete process.env.ARCUS_JAVASCRIPT;
}

// The selected files as absolute paths, or null if all tests are to run.
const selectedFiles = settings.only && Object.keys(settings.only).map((file) => path.join(settings.root, file));
const selectedFilesHere = () => selectedFiles.filter((file) => file.startsWith(`${process.cwd()}/`));

// The selected tests, each as its list of titles. It is empty if some file is wanted whole.
const wanted = Object.values(settings.only ?? {});
const selectedTitles = wanted.every(Boolean) ? wanted.flat().map((name) => name.split(" > ")) : [];

// Whether a test is selected, is inside a selected one, or holds one.
function isSelected(file, name) {
  if (!selectedFiles || !file) return true;
  const names = settings.only[path.relative(settings.root, file)];
  if (names === undefined) return false;
  return names === null || names.some((each) => name.startsWith(each) || each.startsWith(`${name} > `));
}

const escapeRegExp = (text) => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&").replace(/\n/g, "\\n");

// Drops `flags`, and `options` with their values, from a command line.
function without(words, flags, options = []) {
  const isDropped = (word, index) =>
    [...flags, ...options].includes(word.split("=")[0]) || options.includes(words[index - 1]);
  return words.filter((word, index) => !isDropped(word, index));
}

const TAKES_A_PATH = new Set([
  ...["-c", "--config", "-r", "--require", "--import", "--loader", "--experimental-loader", "--env-file"],
  ...["--root", "--dir", "--project", "--workspace", "--exclude", "--test-global-setup"],
]);

// Puts the selected files in the place of the files, folders and globs that a command line names.
// Returns null if the command runs none of them.
function withSelectedFiles(words) {
  const namesTests = (word, index) =>
    !word.startsWith("-") && !TAKES_A_PATH.has(words[index - 1]) && (word.includes("*") || fs.existsSync(word));
  const places = words.filter(namesTests).map((word) => path.resolve(word.split(/[*{]/)[0]));
  const files = selectedFilesHere().filter((file) => !places.length || places.some((place) => file.startsWith(place)));
  const rest = words.filter((word, index) => !namesTests(word, index));
  return files.length ? [...rest, ...files.map((file) => path.relative(process.cwd(), file))] : null;
}

// The test file that is declaring a test. It makes the outermost call in the tree, and any inner one is its helper's.
function callingFile() {
  const { stackTraceLimit, prepareStackTrace } = Error;
  Object.assign(Error, { stackTraceLimit: 50, prepareStackTrace: (_, frames) => frames });
  const frames = new Error().stack;
  Object.assign(Error, { stackTraceLimit, prepareStackTrace });
  const files = frames.map((frame) => decodeURI(frame.getFileName() ?? "").replace("file://", ""));
  const loader = files.findIndex((file) => file.startsWith("node:internal/modules"));
  return files.slice(0, loader < 0 ? undefined : loader).filter(isInTree).pop();
}

// Ends a runner that has no selected test to run.
function skipRun() {
  write("begin");
  write("end");
  process.exit(0);
}

// Calls `handler` once as the process ends, after the program's own exit handlers. It may return another exit code.
function atExit(handler) {
  const { emit, reallyExit } = process;
  let replacement;
  let hasRun = false;
  const finish = (code) => {
    if (!hasRun) {
      hasRun = true;
      replacement = handler(Number(code ?? 0));
    }
    return replacement ?? code;
  };
  process.emit = function (event, ...details) {
    const result = emit.call(this, event, ...details);
    if (event === "exit") process.exitCode = finish(process.exitCode ?? details[0]);
    return result;
  };
  process.reallyExit = (code) => reallyExit.call(process, finish(code));
}

module.exports = {
  ...{ settings, state, append, write, explain, isInTree, becomeRunner, skipRun, atExit, callingFile },
  ...{ selectedFiles, selectedTitles, isSelected, escapeRegExp, without, withSelectedFiles },
};
