// usage: node compile.js TYPESCRIPT_FOLDER INPUT.js CPU_SECONDS
// Type-checks and emits the input, again and again, until the time is spent.
"use strict";

const [folder, input, seconds] = process.argv.slice(2);
const ts = require(folder);

function exitIfSpent() {
    const { user, system } = process.cpuUsage();
    if (user + system > seconds * 1e6) {
        process.exit(0);
    }
}

// One pass is long, so the compiler's own polling looks at the clock, now and then.
let polls = 0;
const token = {
    isCancellationRequested: () => false,
    throwIfCancellationRequested() {
        if (++polls % 64 === 0) {
            exitIfSpent();
        }
    },
};

for (;;) {
    const program = ts.createProgram([input], {
        allowJs: true, checkJs: true, outDir: "unwritten", types: [],
        target: ts.ScriptTarget.ES2017,
    });
    program.getSemanticDiagnostics(undefined, token);
    program.emit(undefined, exitIfSpent, token);
}
