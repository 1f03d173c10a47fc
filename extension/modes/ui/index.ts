import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { EditorComponent, KeyId } from "@earendil-works/pi-tui";
import { messageOf } from "../../host/text.js";
import type { Switcher } from "../switcher.js";
import { showBanner } from "./banner.js";
import { offerPlans } from "./plan-offer.js";

/** A process has one terminal, whose prompt history outlasts its sessions and reloads. */
const HISTORY = Symbol.for("pi-belay.prompt-history.v1");
const MAX_HISTORY = 100;

/** Puts the banner, the keys and the offer to build a plan into Pi's interface. */
export async function attach(switcher: Switcher, ctx: ExtensionContext): Promise<void> {
	const { pi } = switcher.session;
	const show = (ctx: ExtensionContext) => showBanner(switcher, ctx);
	switcher.listeners.push(show);
	pi.on("model_select", (_, ctx) => show(ctx));
	pi.on("agent_start", (_, ctx) => show(ctx));
	// By now the other features and extensions have registered their tools.
	pi.on("resources_discover", (_, ctx) => {
		if (switcher.mode) switcher.tools.apply(switcher.mode);
		return show(ctx);
	});
	await show(ctx);
	if (ctx.mode !== "tui") return;
	offerPlans(switcher);
	await bindKeys(switcher, ctx);
}

/** A shortcut of Pi's would take Tab from completion and from pickers, so the keys are read in the editor. */
async function bindKeys(switcher: Switcher, ctx: ExtensionContext): Promise<void> {
	const { session } = switcher;
	const { agent, tui } = session.values;
	const settings = await session.settings(ctx);
	const is = (data: string, setting: string) => {
		const key = String(settings.get(setting)).toLowerCase();
		return key !== "" && !tui.isKeyRelease(data) && tui.matchesKey(data, key as KeyId);
	};
	let queue = Promise.resolve();
	const run = (command: "cycle" | "mode") => {
		queue = queue
			.then(async () => (await import("../commands.js"))[command](switcher, ctx, ""))
			.catch((error: unknown) => session.notices.say(ctx, messageOf(error), "error"));
	};
	const earlier = ctx.ui.getEditorComponent();
	ctx.ui.setEditorComponent((...parts) => {
		const editor = earlier?.(...parts) ?? new agent.CustomEditor(...parts, { embedWorkingStatus: true });
		keepHistory(editor);
		const handleInput = editor.handleInput.bind(editor);
		editor.handleInput = (data) => {
			if (is(data, "modes.cycleKey") && editor.getText() === "") run("cycle");
			else if (is(data, "modes.searchKey")) run("mode");
			else handleInput(data);
		};
		return editor;
	});
}

/** Pi's own editor lasts as long as Pi does, while this one is made anew for each session. */
function keepHistory(editor: EditorComponent): void {
	const place = globalThis as { [HISTORY]?: string[] };
	const add = editor.addToHistory?.bind(editor);
	for (const text of place[HISTORY] ?? []) add?.(text);
	editor.addToHistory = (text) => {
		place[HISTORY] = [...(place[HISTORY] ?? []), text].slice(-MAX_HISTORY);
		add?.(text);
	};
}
