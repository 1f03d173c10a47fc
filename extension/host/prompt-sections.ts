import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";

/** The sections that Belay may add to the system prompt, in order. A mode's instructions come last. */
const ORDER = ["belay", "trail", "sage", "mode"] as const;

/** Gives a section's text, or nothing. Text that changes from turn to turn breaks providers' caches. */
export type SectionSource = (ctx: ExtensionContext) => string | undefined | Promise<string | undefined>;

/** The one place that adds to the system prompt. */
export class PromptSections {
	readonly #sources = new Map<(typeof ORDER)[number], SectionSource>();

	constructor(pi: ExtensionAPI) {
		// Pi drops a section that is not set again on every run.
		pi.on("before_agent_start", async ({ systemPromptOptions: options }, ctx) => {
			const texts = await Promise.all(ORDER.map((tag) => this.#sources.get(tag)?.(ctx)));
			const sections = ORDER.flatMap((tag, index) => (texts[index] ? [[tag, texts[index]] as const] : []));
			for (const [tag, text] of sections) options.sections[tag] = text;
			// Once an earlier extension has replaced the whole prompt, Pi ignores sections.
			if (options.forceSystemPrompt === undefined || sections.length === 0) return undefined;
			const tagged = sections.map(([tag, text]) => `<${tag}>\n${text}\n</${tag}>`);
			return { systemPrompt: [options.forceSystemPrompt, ...tagged].join("\n\n") };
		});
	}

	add(tag: (typeof ORDER)[number], source: SectionSource): void {
		this.#sources.set(tag, source);
	}
}
