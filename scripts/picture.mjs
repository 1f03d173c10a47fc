// Makes docs/run.svg from a real `belay run` and `belay undo` in tmux. It needs a build, and a system with a sandbox.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { eventually, ROOT } from "../__test__/support/scratch.mjs";
import { PROMPT, stage } from "./story.mjs";

const COLUMNS = 100;
const [CELL_WIDTH, LINE_HEIGHT, MARGIN] = [8.4, 19, 18];
const COLOURS = { 31: "#ff7b72", 32: "#56d364", 33: "#e3b341", 36: "#79c0ff" };
const [PLAIN, DIM, BACKGROUND] = ["#e6edf3", "#9198a1", "#161b22"];

/** The screen, with its colours, after the commands have been typed into a shell. */
async function capture(commands) {
	const { project, model, env } = await stage();
	const server = ["-u", "-f", "/dev/null", "-S", project.path("~/tmux.sock")];
	const tmux = (...args) => execFileSync("tmux", [...server, ...args], { env: { ...env, LANG: "C.UTF-8" } }).toString();
	const screen = () => tmux("capture-pane", "-p").trimEnd();
	const prompts = (count) => eventually(() => screen().match(/^\$/gm)?.length === count, screen);
	tmux("new-session", "-d", "-x", String(COLUMNS), "-y", "80", "-c", project.cwd, "env", "PS1=$ ", "sh");
	try {
		await prompts(1);
		for (const [index, command] of commands.entries()) {
			tmux("send-keys", command, "Enter");
			await prompts(index + 2);
		}
		if (!/^Verified/m.test(screen())) throw new Error(`The run did not go as the story has it:\n${screen()}`);
		return tmux("capture-pane", "-p", "-e").trimEnd().split("\n").slice(0, -1);
	} finally {
		tmux("kill-server");
		model.close();
	}
}

/** Each word stands at its own column, so that the layout holds in any monospace font. */
function toSvg(lines) {
	let style = {};
	const restyle = (code) =>
		({ 0: {}, 1: { ...style, isBold: true }, 2: { ...style, isDim: true }, 22: { colour: style.colour } })[code] ?? {
			...style,
			colour: COLOURS[code],
		};
	const escaped = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
	const rows = lines.map((line, row) => {
		let [column, spans] = [0, ""];
		for (const piece of line.split("\x1b")) {
			const [, codes, text] = /^(?:\[([\d;]*)m)?(.*)$/.exec(piece);
			for (const code of codes?.split(";") ?? []) style = restyle(Number(code));
			const look = `fill="${style.colour ?? (style.isDim ? DIM : PLAIN)}"${style.isBold ? ' font-weight="bold"' : ""}`;
			for (const { 0: word, index } of text.matchAll(/\S+/g))
				spans += `<tspan x="${(MARGIN + (column + index) * CELL_WIDTH).toFixed(1)}" ${look}>${escaped(word)}</tspan> `;
			column += text.length;
		}
		return spans && `<text y="${MARGIN + (row + 0.75) * LINE_HEIGHT}">${spans.trimEnd()}</text>\n`;
	});
	const [width, height] = [COLUMNS * CELL_WIDTH + 2 * MARGIN, lines.length * LINE_HEIGHT + 2 * MARGIN];
	const font = 'font-family="Menlo, Consolas, DejaVu Sans Mono, monospace" font-size="14"';
	return `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" ${font}>
<title>belay run and belay undo in a terminal</title>
<rect width="100%" height="100%" rx="8" fill="${BACKGROUND}"/>
${rows.join("")}</svg>
`;
}

writeFileSync(join(ROOT, "docs/run.svg"), toSvg(await capture([`belay run "${PROMPT}"`, "belay undo --yes"])));
