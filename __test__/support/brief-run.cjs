// Pi's HTTP parser is WebAssembly, which V8 optimises in the background after the first reply. That is an eighth of a
// test's run, and is never used. A flag that stayed set would make V8 reject all cached code, which costs as much.
const { setFlagsFromString } = require("node:v8");

const V8_DEFAULT = 13_000_000;

WebAssembly.Module = new Proxy(WebAssembly.Module, {
	construct(Module, args) {
		setFlagsFromString(`--wasm-tiering-budget=${2 ** 31 - 1}`);
		try {
			return new Module(...args);
		} finally {
			setFlagsFromString(`--wasm-tiering-budget=${V8_DEFAULT}`);
		}
	},
});
