// Generated from the addon's types by src/generated.rs.

/**
 * One call of a test runner.
 */
export type Suite = {
/**
 * Its program.
 */
runner: string,
/**
 * The arguments that select tests.
 */
scope: Array<string>,
/**
 * The runner's profile.
 */
language: string,
/**
 * The project that it ran in.
 */
project: string,
/**
 * The paths and globs outside which it ran no test. With none, it looked everywhere.
 */
reach: Array<string>, };

/**
 * A command that validates a project.
 */
export type Check = {
/**
 * As it ran.
 */
command: string,
/**
 * `build`, `test`, `lint`, `typecheck` or `check`.
 */
kind: string,
/**
 * What it is, however it was spelled, and then the checks that it runs in turn.
 */
tools: Array<string>,
/**
 * The arguments that narrow it.
 */
scope: Array<string>,
/**
 * The projects that it ran on.
 */
projects: Array<string>,
/**
 * The files and folders that it vouches for.
 */
covers: Array<string>,
/**
 * The profiles whose sources it understands. With none, any.
 */
profiles: Array<string>,
/**
 * The test runners that it calls.
 */
suites: Array<Suite>,
/**
 * Whether it leaves out the tests of the projects inside its own.
 */
isShallow: boolean,
/**
 * Whether it is a task whose commands could be read.
 */
hasRecipe: boolean,
/**
 * Whether it is a check only on the word of a project that is not trusted.
 */
isAdded: boolean, };

/**
 * How a check ended.
 */
export type Outcome = "passed" | "failed" | "badArtifact" | "unavailable" | "unknown";

/**
 * A runner's own totals.
 */
export type Counts = {
/**
 * The tests that passed.
 */
passed: number,
/**
 * Those that failed, or could not start.
 */
failed: number,
/**
 * Those that were skipped, or expected to fail.
 */
skipped: number, };

/**
 * One of the programs that `cargo test` runs in turn.
 */
export type Target = {
/**
 * Its crate.
 */
name: string,
/**
 * Its main file, from its package's folder. It is empty for doc tests.
 */
source: string,
/**
 * How many of its tests passed.
 */
passed: number, };

/**
 * One run of a check.
 */
export type Run = {
/**
 * What was run.
 */
check: Check,
/**
 * How it ended.
 */
outcome: Outcome,
/**
 * Its own exit status.
 */
exitCode: number | null,
/**
 * The telling lines of its output, unless it passed.
 */
lines: Array<string>,
/**
 * What to do about it.
 */
hint: string | null,
/**
 * Its runner's totals, if they could be read.
 */
counts: Counts | null,
/**
 * What the totals are made of, where cargo said so.
 */
targets: Array<Target>,
/**
 * The lines of its output that name a failed test, if they name every one.
 */
failedTests: Array<string> | null,
/**
 * Whether it ran less than its project's test command would. Older ledgers do not say.
 */
isNarrowed: boolean | null, };

/**
 * One file's step from one content to another.
 */
export type Change = {
/**
 * The file.
 */
path: string,
/**
 * A digest of what it held, or `None` if it did not exist.
 */
before: string | null,
/**
 * The same for what it holds now.
 */
after: string | null,
/**
 * How many more files changed like it, and are not stored by name.
 */
standsFor?: number, };

/**
 * A test, a case of one, or something that holds tests.
 */
export type Test = {
/**
 * Its name or title, or what a table's row holds.
 */
name: string,
/**
 * Whether it is a class, a `describe`, a module or the file.
 */
isGroup: boolean,
/**
 * How many marks keep it from running.
 */
skips: number,
/**
 * A digest of its body, by which it is known under another name.
 */
body: string,
/**
 * Its values.
 */
values: Array<number>,
/**
 * For a table's row, the first test that is run over it.
 */
rowOf?: string,
/**
 * For a lost case, whether it had just failed, if the failure points to any case of its table.
 */
hadFailed?: boolean,
/**
 * Whether its loss may be none: it may run from a place that is not read, or never have run.
 */
isUnsure: boolean,
/**
 * Whether a test with none of its values has taken its place.
 */
isReplaced: boolean, };

/**
 * What one change did to a file's tests. A test whose marks changed is both lost and gained.
 */
export type Revision = {
/**
 * The file.
 */
path: string,
/**
 * What it no longer has.
 */
lost: Array<Test>,
/**
 * What it has now.
 */
gained: Array<Test>,
/**
 * The values that the tests which stayed have been given.
 */
takenOn: Array<number>,
/**
 * How many more it has of each sign that may take tests out of a run.
 */
signs: { [key in string]: number },
/**
 * Whether it is source that holds tests, and only they changed while a failure stood.
 */
sparesProgram: boolean,
/**
 * Digests of its test script before and after, if that changed. Where there is none, the digest is empty.
 */
script: [string, string] | null, };

/**
 * One thing that happened.
 */
export type Event = { "type": "changed",
/**
 * Which, and how.
 */
files: Array<Change>, } | { "type": "revised",
/**
 * In which files, and how.
 */
files: Array<Revision>, } | { "type": "checked" } & Run | { "type": "readBack",
/**
 * Which.
 */
files: Array<string>, } | { "type": "settled",
/**
 * The files that were verified by then, and need no more.
 */
files: Array<string>, };

/**
 * A command that would validate a change.
 */
export type Validation = {
/**
 * Its text.
 */
command: string,
/**
 * Where it runs.
 */
folder: string,
/**
 * Its program, if that is not installed.
 */
missing: string | null,
/**
 * Set if the policy blocks it.
 */
isBlocked?: boolean, };

/**
 * How a changed file stands.
 */
export type Standing = "checked" | "readBack" | "exempt" | "failing" | "unchecked" | "unread";

/**
 * A changed file.
 */
export type File = { path: string, change: "added" | "modified" | "deleted", standing: Standing, isOfThisTurn: boolean,
/**
 * Whether the model could do something about it.
 */
isMendable: boolean,
/**
 * What has passed over it since its last change: all its tests, some of them, or only checks of other kinds.
 */
evidence: "tests" | "someTests" | "otherChecks" | null,
/**
 * How many more files it stands for.
 */
standsFor: number, };

/**
 * The latest run of one check.
 */
export type Latest = {
/**
 * Whether a file that it covers is no longer as it was then.
 */
isStale: boolean,
/**
 * Whether it failed in the same way before any of the changes.
 */
wasFailing: boolean, isOfThisTurn: boolean,
/**
 * Whether it failed, and keeps a file unverified until it runs again.
 */
mustRerun: boolean,
/**
 * What was run.
 */
check: Check,
/**
 * How it ended.
 */
outcome: Outcome,
/**
 * Its own exit status.
 */
exitCode: number | null,
/**
 * The telling lines of its output, unless it passed.
 */
lines: Array<string>,
/**
 * What to do about it.
 */
hint: string | null,
/**
 * Its runner's totals, if they could be read.
 */
counts: Counts | null,
/**
 * What the totals are made of, where cargo said so.
 */
targets: Array<Target>,
/**
 * The lines of its output that name a failed test, if they name every one.
 */
failedTests: Array<string> | null,
/**
 * Whether it ran less than its project's test command would. Older ledgers do not say.
 */
isNarrowed: boolean | null, };

/**
 * One way in which the tests ask for less than they did.
 */
export type Weakening = { path: string, how: "removed" | "skipped" | "script",
/**
 * The test, unless the script changed, or only the counts or a sign tell of the loss.
 */
test: string | null,
/**
 * Whether what no longer runs had just failed.
 */
hadFailed: boolean,
/**
 * What the row holds, if it is one row of the test's table.
 */
row?: string,
/**
 * How many fewer tests run, if only the counts tell of the loss.
 */
fewer?: number,
/**
 * What, such as `continue`, was added to the tests to make a failure go away.
 */
sign?: string, };

/**
 * How the work stands.
 */
export type Account = { files: Array<File>, checks: Array<Latest>,
/**
 * The commands that would verify the unchecked files.
 */
wanted: Array<Validation>,
/**
 * The commands that the checked files could also have had.
 */
skipped: Array<Validation>, weakened: Array<Weakening>,
/**
 * Whether a new skip, or the loss of a test that had failed, leaves its file unverified.
 */
forbidsWeakening: boolean, };

/**
 * A rule that waits for the user's yes.
 */
export type Candidate = {
/**
 * The rule's id.
 */
id: string,
/**
 * Its condition.
 */
when: unknown,
/**
 * What it blocks, for the person.
 */
subject: string,
/**
 * What the model is told.
 */
message: string,
/**
 * `user-correction` or `repeated-failure`.
 */
source: string, };

/**
 * What happened to a path, or would.
 */
export type FileChange = "added" | "modified" | "deleted";

export type LoggedFile = {
/**
 * From the project's top, or absolute if it lies outside. A folder's ends in a slash.
 */
path: string, change: FileChange, isIgnored: boolean,
/**
 * Whether the store holds what undo needs.
 */
isKept: boolean, isUndone: boolean, };

export type RefusedCall = { call: string,
/**
 * `blocked`, `declined` or `unattended`.
 */
why: string, };

/**
 * Something that the agent did in git, which undo leaves.
 */
export type GitNote = { what: string,
/**
 * The command that would go back.
 */
command: string, };

/**
 * One prompt of the user's, and what came of it.
 */
export type PromptLog = {
/**
 * Its number in this project.
 */
id: number,
/**
 * In milliseconds since 1970.
 */
time: number,
/**
 * Pi's id of its conversation.
 */
session: string, text: string,
/**
 * The calls of the batches that changed files.
 */
calls: Array<string>, files: Array<LoggedFile>, refused: Array<RefusedCall>, git: Array<GitNote>,
/**
 * Whether Pi died during one of its calls.
 */
wasCutShort: boolean, };

/**
 * Why a restore leaves a path as it is.
 */
export type Why = "changed" | "editedBetween" | "contested" | "cutShort" | "movedIn" | "tooLarge" | "notKept" | "notEmpty" | "noFolder" | "unreadable" | "failed";

export type RestoredFile = { path: string, change: FileChange,
/**
 * Whether it overwrites what may not be the agent's.
 */
isForced: boolean, };

export type LeftFile = { path: string, why: Why, };

/**
 * What a restore will do, or has done.
 */
export type Outline = {
/**
 * The prompt that it is about, and that prompt's text.
 */
id: number | null, text: string | null, files: Array<RestoredFile>, left: Array<LeftFile>, git: Array<GitNote>,
/**
 * Whether it finishes a restore that was killed.
 */
isResumed: boolean, };

/**
 * A restore that has been made, for a conversation to catch up on.
 */
export type RestoreLog = { time: number,
/**
 * Absolute paths.
 */
files: Array<RestoredFile>, };
