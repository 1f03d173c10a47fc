// Turns one HTML page into text with Markdown's marks for headings, links and code.
import { parentPort, workerData } from "node:worker_threads";
import { convert, type DomNode, type FormatCallback, type HtmlToTextOptions } from "html-to-text";
import { Parser } from "htmlparser2";

const MAX_DEPTH = 1000;
const NOT_CONTENT = ["nav", "footer", "script", "style", "svg", "template", "button", "select", "img", "[hidden]"];

const { html, base } = workerData as { html: string; base: string };

/** One pass ahead of the conversion, for the title, whether there is a `main`, and the depth. */
function survey(): { title: string; hasMain: boolean } {
	const open: string[] = [];
	const page = { title: "", hasMain: false };
	new Parser({
		onopentagname(name) {
			if (open.push(name) > MAX_DEPTH) throw new Error(`its elements nest more than ${MAX_DEPTH} deep`);
			page.hasMain ||= name === "main";
		},
		onclosetag: () => void open.pop(),
		ontext(text) {
			if (open.at(-1) === "title" && !open.includes("svg")) page.title += text;
		},
	}).end(html);
	return page;
}

const heading: FormatCallback = (element, walk, builder) => {
	builder.openBlock({ leadingLineBreaks: 2 });
	builder.addLiteral(`${"#".repeat(Number(element.name?.[1]))} `);
	walk(element.children, builder);
	builder.closeBlock({ trailingLineBreaks: 2 });
};

const hasText = (node: DomNode): boolean => Boolean(node.data?.trim()) || node.children?.some(hasText);

let openCodeBlocks = 0;

const link: FormatCallback = (element, walk, builder) => {
	const href: string = element.attribs?.href ?? "#";
	const isPlain = href.startsWith("#") || openCodeBlocks > 0 || !hasText(element);
	const target = isPlain ? null : URL.parse(href, base);
	const isUseful = target !== null && /^https?:$/.test(target.protocol);
	if (isUseful) builder.addInline("[");
	walk(element.children, builder);
	if (isUseful) builder.addInline(`](${target.href})`);
};

const code: FormatCallback = (element, walk, builder) => {
	builder.openBlock({ isPre: true, leadingLineBreaks: 2 });
	openCodeBlocks++;
	walk(element.children, builder);
	openCodeBlocks--;
	builder.closeBlock({ trailingLineBreaks: 2, blockTransform: (text) => `\`\`\`\n${text.trimEnd()}\n\`\`\`` });
};

const inlineCode: FormatCallback = (element, walk, builder) => {
	if (openCodeBlocks === 0) builder.addInline("`");
	walk(element.children, builder);
	if (openCodeBlocks === 0) builder.addInline("`");
};

const { title, hasMain } = survey();
const options: HtmlToTextOptions = {
	wordwrap: false,
	baseElements: { selectors: [hasMain ? "main" : "body"] },
	formatters: { heading, link, code, inlineCode },
	selectors: [
		...[...NOT_CONTENT, "title"].map((selector) => ({ selector, format: "skip" })),
		...[1, 2, 3, 4, 5, 6].map((level) => ({ selector: `h${level}`, format: "heading" })),
		...["tr", "dt", "dd", "summary"].map((selector) => ({
			selector,
			format: "block",
			options: { leadingLineBreaks: 1, trailingLineBreaks: 1 },
		})),
		...["td", "th"].map((selector) => ({ selector, format: "inlineSurround", options: { prefix: "| ", suffix: " " } })),
		{ selector: "a", format: "link" },
		{ selector: "pre", format: "code" },
		{ selector: "code", format: "inlineCode" },
	],
};
const name = title.replace(/\s+/g, " ").trim();
const lines = convert(html, options).trim().split("\n");
parentPort?.postMessage((name ? `Title: ${name}\n\n` : "") + lines.map((line) => line.trimEnd()).join("\n"));
