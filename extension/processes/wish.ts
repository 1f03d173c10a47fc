const paths = (description: string) => ({ type: "array", items: { type: "string" }, description });

/** The argument that `bash` gains while the sandbox is on. The feature `sandbox` reads it. */
export const WISH = {
	type: "object",
	description:
		"Commands run in a sandbox: they can write only the project, temp and package caches, and cannot see the user's " +
		"keys. Leave this out unless a command needs more; it asks the user. Give a command that needs the user's " +
		"logins or Docker, such as git push, a call of its own.",
	properties: {
		write: paths("More paths to write. End a new folder's with a slash"),
		read: paths("Hidden paths to read"),
		outside: { type: "boolean", description: "Run it with no sandbox" },
		reason: { type: "string", description: "Why, for the user" },
	},
	required: ["reason"],
};
