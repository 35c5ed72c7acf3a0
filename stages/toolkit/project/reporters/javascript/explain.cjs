// Describes what a test threw. That can be any value, even one that cannot be turned into a string.
const { inspect } = require("util");

module.exports = function explain(error) {
  const told = error?.stack ?? error?.message ?? error ?? "";
  return typeof told === "string" ? told : inspect(told);
};
