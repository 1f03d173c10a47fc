declare module "@pnpm/npm-conf" {
	export default function load(options: Record<string, unknown>): {
		config: { get<Value = string>(key: string): Value | null | undefined };
		warnings: string[];
	};
}
