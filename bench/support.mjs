/** The value below which `fraction` of `samples` lie. */
export function percentile(samples, fraction) {
	const sorted = samples.toSorted((one, other) => one - other);
	return sorted[Math.min(sorted.length - 1, Math.floor(sorted.length * fraction))];
}

/** How many microseconds `work` takes, awaited. */
export async function microseconds(work) {
	const start = performance.now();
	await work();
	return (performance.now() - start) * 1000;
}

/** Prints a Markdown table, whose first row is its heading. */
export function table(title, [heading, ...rows]) {
	const cell = (value) => (typeof value === "number" ? value.toFixed(value < 100 ? 1 : 0) : value);
	const line = (cells) => `| ${cells.map(cell).join(" | ")} |`;
	console.log(["", title, "", line(heading), `|${"---|".repeat(heading.length)}`, ...rows.map(line)].join("\n"));
}
