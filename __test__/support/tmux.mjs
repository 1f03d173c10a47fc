// Drives the real `pi` in a terminal, on a tmux server of its own.
import { execFileSync, spawnSync } from "node:child_process";
import { PI_COMMAND, prepare } from "./pi.mjs";
import { eventually } from "./scratch.mjs";

/** A test's `skip` option. CI installs tmux, so there a missing one fails. */
export const withoutTmux = !process.env.CI && spawnSync("tmux", ["-V"]).status !== 0 && "tmux is not installed";

/** Starts Pi for the test `t`, which ends it. Takes the options of `prepare`. */
export async function terminalPi(t, project, options) {
	const { model, args, env } = await prepare(project, options);
	const server = ["-u", "-f", "/dev/null", "-S", project.path("~/tmux.sock")];
	const tmux = (...more) =>
		execFileSync("tmux", [...server, ...more], { env: { ...env, LANG: "C.UTF-8" }, encoding: "utf8" });
	tmux("new-session", "-d", "-x", "110", "-y", "60", "-c", project.cwd, "env", ...PI_COMMAND, ...args);
	const pid = tmux("display-message", "-p", "#{pane_pid}").trim();
	t.after(async () => {
		spawnSync("tmux", [...server, "kill-server"]);
		model.close();
		// Pi still writes to its home as it exits.
		await eventually(() =>
			/^(Z|$)/.test(spawnSync("ps", ["-o", "stat=", "-p", pid], { encoding: "utf8" }).stdout ?? ""),
		);
	});
	const screen = () => tmux("capture-pane", "-p", "-S", "-200");
	const terminal = {
		model,
		screen,
		tmux,
		press: (...keys) => tmux("send-keys", ...keys),
		type: (text) => tmux("send-keys", "-l", text),
		/** Waits for `pattern` to show, and gives the screen. */
		sees: (pattern) =>
			eventually(
				() => [screen()].find((text) => pattern.test(text)),
				() => `${pattern} in\n${screen()}`,
			),
		async submit(text) {
			terminal.type(text);
			await terminal.sees(new RegExp(text.replace(/[^\w ]/g, ".")));
			terminal.press("Enter");
		},
	};
	await terminal.sees(/\[Extensions\][\s\S]*scripted/);
	return terminal;
}
