import type { Theme } from "@earendil-works/pi-coding-agent";
import type { Component } from "@earendil-works/pi-tui";
import type { PiValues } from "../host/session.js";
import { printable } from "../host/text.js";
import type { Report } from "./report.js";
import { headline, toRows } from "./rows.js";

const LABEL_WIDTH = 12;
const TONES = {
	verified: "success",
	unchanged: "muted",
	unverified: "warning",
	failing: "error",
	blocked: "error",
} as const;

/** The report in Pi's transcript, with long rows wrapped under their own start. */
export function drawReport(
	report: Report,
	isExpanded: boolean,
	theme: Theme,
	tui: PiValues["tui"],
): Component | undefined {
	const rows = toRows(report, isExpanded);
	// The person has just said no, and needs no report of that alone.
	const isEcho = report.status === "unchanged" && report.checks.length === 0 && report.blocked.length > 0;
	if (isEcho && report.blocked.every(({ why }) => why === "declined")) return undefined;
	return {
		invalidate() {},
		render(width) {
			const lines = rows.flatMap(({ label, tone, text }) =>
				tui.wrapTextWithAnsi(text, Math.max(width - LABEL_WIDTH - 2, 10)).map((part, index) => {
					return (
						theme.fg(tone, (index === 0 ? label : "").padEnd(LABEL_WIDTH)) + (label ? part : theme.fg("dim", part))
					);
				}),
			);
			const title = theme.bold(theme.fg(TONES[report.status], `Belay: ${headline(report)}`));
			return [...tui.wrapTextWithAnsi(title, Math.max(width - 2, 10)), ...lines].map((line) =>
				tui.truncateToWidth(` ${line}`, width),
			);
		},
	};
}

/** A round's message. Its first and last lines are the same each time, and only the model needs them. */
export function drawRound(message: string, isExpanded: boolean, theme: Theme, tui: PiValues["tui"]): Component {
	const lines = printable(message).split("\n");
	const body = (isExpanded ? lines : lines.slice(1, -1)).map((line) => theme.fg("muted", line));
	const title = theme.bold(theme.fg("warning", "Belay: not verified yet, so the model is sent back"));
	return new tui.Text([title, ...body].join("\n"), 1, 0);
}
