import { oneLine, printable } from "../host/text.js";

const BELL = "\x07";
/** Terminals that show a notification, by `TERM`, `TERM_PROGRAM` or `LC_TERMINAL`. The others get the bell as well. */
const NOTIFYING = /iterm|kitty|ghostty|wezterm|foot/i;
/** Some terminals end a field at any semicolon. This one looks the same. */
const GREEK_QUESTION_MARK = "\u037e";

const field = (text: string, width: number) => printable(oneLine(text, width)).replaceAll(";", GREEK_QUESTION_MARK);

/** What to write to the terminal that `env` describes. iTerm2 reads OSC 9, and the others that notify read OSC 777. */
export function notification(title: string, body: string, env: NodeJS.ProcessEnv): string {
	// GNU screen and the Linux console pass on neither.
	if (env.STY || env.TERM === "linux") return BELL;
	const names = [env.TERM, env.TERM_PROGRAM, env.LC_TERMINAL].join(" ");
	const [heading, text] = [field(title, 60), field(body, 160)];
	const sequence = `\x1b]${/iterm/i.test(names) ? `9;${heading}: ${text}` : `777;notify;${heading};${text}`}${BELL}`;
	// tmux lets it through only with `allow-passthrough`, but always marks the window that rang.
	if (env.TMUX) return `\x1bPtmux;\x1b${sequence}\x1b\\${BELL}`;
	return NOTIFYING.test(names) ? sequence : sequence + BELL;
}
