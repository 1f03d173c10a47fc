import { basename, dirname } from "node:path";
import type { Survey } from "./survey.js";

const MAX_NAMED = 12;
const OTHER_LOCK_FILES = ["Cargo.lock", "go.sum", "composer.lock", "Gemfile.lock"];
const HOOK_SETTINGS = /^(\.husky|\.githooks|\.pre-commit-config\.yaml|\.?lefthook\.ya?ml)$/;
const SECRET =
	/^(\.envrc|\.dev\.vars|.+\.env|.+\.(key|p12|pfx|jks|keystore|tfstate)|.*(key|private).*\.pem|secrets?\.(json|ya?ml|toml)|(credentials|service[-_]?account.*)\.json)$/i;
const SAMPLES = /(^|[/._-])(test|example|sample|template|pub|public)([/._-]|$)/i;
const INSTALLS = "install|i|add|ci|remove|uninstall|update|upgrade";

/** A rule, with why it is proposed. Each only tightens, so none needs consent. */
export interface Proposal {
	why: string;
	rule: {
		id: string;
		when: Record<string, string | string[]>;
		action: "warn" | "ask" | "block";
		message: string;
		examples?: { match: string[]; noMatch: string[] };
	};
}

export function rulesFor(survey: Survey): Proposal[] {
	return [nodeManager, pythonManager, lockFiles, hooks, migrations].flatMap((propose) => propose(survey) ?? []);
}

/** The files that look like secrets, beyond those that Belay knows everywhere. */
export function secretsIn({ paths }: Survey): string[] {
	const secrets = paths.filter((path) => SECRET.test(basename(path)) && !SAMPLES.test(path));
	return secrets.slice(0, MAX_NAMED);
}

/** The one package manager of a profile. With the lock files of several, none is the project's. */
function managerOf({ managers }: Survey, profile: string) {
	const found = managers.get(profile) ?? [];
	return new Set(found.map(({ name }) => name)).size === 1 ? found[0] : undefined;
}

function nodeManager(survey: Survey): Proposal | undefined {
	const { name, lockFile } = managerOf(survey, "node") ?? {};
	if (!name) return undefined;
	const others = ["npm", "pnpm", "yarn", "bun"].filter((other) => other !== name);
	return {
		why: `There is a ${lockFile}, so another package manager would leave a second lock file.`,
		rule: {
			id: `use-${name}`,
			when: { program: others, args: [INSTALLS, "!-g|--global"] },
			action: "block",
			message: `This project uses ${name}.`,
			examples: { match: [`${others[0]} install`], noMatch: [`${name} install`] },
		},
	};
}

function pythonManager(survey: Survey): Proposal | undefined {
	const { name, lockFile } = managerOf(survey, "python") ?? {};
	if (!name) return undefined;
	const add = name === "pipenv" ? "pipenv install" : `${name} add`;
	return {
		why: `There is a ${lockFile}, which pip would not update.`,
		rule: {
			id: `use-${name}`,
			when: { program: ["pip", "pip3"], args: ["install"] },
			action: "warn",
			message: `This project uses ${name}. Add a dependency with \`${add}\`.`,
			examples: { match: ["python -m pip install requests"], noMatch: [`${add} requests`] },
		},
	};
}

function lockFiles({ paths, managers }: Survey): Proposal | undefined {
	const others = OTHER_LOCK_FILES.filter((file) => paths.some((path) => basename(path) === file));
	const files = [...[...managers.values()].flat().map(({ lockFile }) => lockFile), ...others];
	if (files.length === 0) return undefined;
	return {
		why: "Only the package manager writes a lock file.",
		rule: {
			id: "generated-lock-files",
			when: { path: files, access: ["write"] },
			action: "block",
			message: "Change the manifest, and let the package manager update the lock file.",
		},
	};
}

function hooks({ paths }: Survey): Proposal | undefined {
	const found = paths.find((path) => HOOK_SETTINGS.test(path));
	if (!found) return undefined;
	return {
		why: `${found} sets up git hooks, which a commit should not skip.`,
		rule: {
			id: "keep-the-hooks",
			when: { program: "git", args: ["commit", "--no-verify|-n"] },
			action: "ask",
			message: "Mend what the hook reports.",
			examples: { match: ["git commit -nm wip"], noMatch: ["git commit -m wip"] },
		},
	};
}

function migrations({ paths }: Survey): Proposal | undefined {
	const holdsMigrations = (folder: string) => /(^|\/)(migrations|db\/migrate|alembic\/versions)$/.test(folder);
	const filled = new Set(paths.map((path) => dirname(path)));
	const folders = [...filled].filter(holdsMigrations);
	if (folders.length === 0) return undefined;
	return {
		why: "A database that has applied a migration never sees a later edit to it.",
		rule: {
			id: "applied-migrations",
			when: { tool: "edit", path: folders.slice(0, MAX_NAMED).map((folder) => `${folder}/**`) },
			action: "warn",
			message: "If this migration has been applied anywhere, undo the edit and add a new one.",
		},
	};
}
