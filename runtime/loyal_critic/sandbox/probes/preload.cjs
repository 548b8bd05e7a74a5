// Loaded by every Node that a proof starts. It leaves the note `peeked` if the script opens
// source itself. What ran is told by V8's own coverage.
const fs = require("node:fs");
const path = require("node:path");
const { fileURLToPath, pathToFileURL } = require("node:url");

const notes = process.env.LOYAL_CRITIC_NOTES;
const watched = JSON.parse(fs.readFileSync(path.join(notes, "watched.json"), "utf8"));
const script = [watched.script, pathToFileURL(watched.script).href];

for (const [owner, name] of [[fs, "readFileSync"], [fs, "readFile"], [fs.promises, "readFile"]]) {
  const read = owner[name];
  owner[name] = function (file, ...rest) {
    const full = file instanceof URL ? fileURLToPath(file) : path.resolve(String(file));
    if (watched.sources.includes(full)) {
      const caller = String(new Error().stack).split("\n")[2] ?? "";
      if (script.some((one) => caller.includes(one))) {
        fs.writeFileSync(path.join(notes, "peeked"), full);
      }
    }
    return read.call(this, file, ...rest);
  };
}
require("node:module").syncBuiltinESMExports();
