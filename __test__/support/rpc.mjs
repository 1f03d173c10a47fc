// Drives the real `pi` over RPC, as an editor would.
import { eventsOf, launch, toolResultsOf } from "./pi.mjs";
import { eventually } from "./scratch.mjs";

const DIALOGS = ["select", "confirm", "input", "editor"];

/** Starts Pi for the test `t`, which ends it. Takes the options of `prepare`. */
export async function rpcPi(t, project, options) {
	const { child, model, output, exited } = await launch(project, ["--mode", "rpc"], options, "pipe");
	const quit = () => {
		child.stdin.end();
		return exited;
	};
	child.stdin.on("error", () => {});
	t.after(quit);
	const events = () => eventsOf(output.stdout);
	const write = (message) => child.stdin.write(`${JSON.stringify(message)}\n`);
	const until = (probe) => eventually(probe, () => `${probe}\n${output.stdout.slice(-1500)}\n${output.stderr}`);
	const requests = (methods) =>
		events().filter((it) => it.type === "extension_ui_request" && methods.includes(it.method));
	const counts = { sent: 0, answered: 0, settled: 0 };
	const pi = {
		child,
		model,
		output,
		events,
		until,
		quit,
		toolResults: () => toolResultsOf(events()),
		dialogs: () => requests(DIALOGS),
		notices: () => requests(["notify"]).map((request) => request.message),
		/** Sends a command, and gives Pi's response to it. */
		send(command) {
			const id = `command-${counts.sent++}`;
			write({ id, ...command });
			return until(() => events().find((event) => event.type === "response" && event.id === id));
		},
		prompt: (message = "go") => pi.send({ type: "prompt", message }),
		/** Waits for the next run to end. */
		async settled() {
			await until(() => events().filter((event) => event.type === "agent_settled").length > counts.settled);
			counts.settled++;
		},
		/** Answers the next dialog, and gives it. A pattern picks an option, text is typed, and nothing cancels. */
		async answer(reply) {
			const dialog = await until(() => pi.dialogs()[counts.answered]);
			counts.answered++;
			const value = reply instanceof RegExp ? dialog.options.find((option) => reply.test(option)) : reply;
			if (reply instanceof RegExp && value === undefined) throw new Error(`No ${reply} in ${dialog.options}`);
			const response = typeof value === "boolean" ? { confirmed: value } : { value, cancelled: value === undefined };
			write({ type: "extension_ui_response", id: dialog.id, ...response });
			return dialog;
		},
	};
	return pi;
}
