import type { Theme } from "@earendil-works/pi-coding-agent";
import type { Component } from "@earendil-works/pi-tui";
import type { PiValues } from "../host/session.js";
import { headline, type Report, toRows } from "./report.js";

const LABEL_WIDTH = 12;
const TONES = {
	verified: "success",
	unchanged: "muted",
	unverified: "warning",
	failing: "error",
	blocked: "error",
} as const;

/** The report in Pi's transcript, with long rows wrapped under their own start. */
export function drawReport(report: Report, isExpanded: boolean, theme: Theme, tui: PiValues["tui"]): Component {
	const rows = toRows(report, isExpanded);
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
			return [title, ...lines].map((line) => tui.truncateToWidth(` ${line}`, width));
		},
	};
}
