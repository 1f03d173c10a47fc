// Opens Pi with this checkout loaded, in the folder where `npm start` was typed.
import { fileURLToPath } from "node:url";

const pi = new URL("../node_modules/.bin/pi", import.meta.url);
process.chdir(process.env.INIT_CWD ?? ".");
process.argv.splice(1, 1, fileURLToPath(pi), "--extension", fileURLToPath(new URL("..", import.meta.url)));
await import(pi);
