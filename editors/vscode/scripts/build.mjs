// Bundles the extension and its chat view into out/, with the licences of what they contain.

import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

export const root = fileURLToPath(new URL('..', import.meta.url));

rmSync(join(root, 'out'), { recursive: true, force: true });
const common = { absWorkingDir: root, bundle: true, minify: true, metafile: true, logLevel: 'warning' };
const bundles = await Promise.all([
  build({ ...common, entryPoints: ['src/extension.ts', 'src/client.ts'], outdir: 'out', platform: 'node', target: 'node20', external: ['vscode', './client.js'], supported: { 'dynamic-import': false } }),
  build({ ...common, entryPoints: ['webview/main.ts'], outdir: 'out/chat', target: 'chrome122', loader: { '.ttf': 'dataurl' } }),
]);

const inputs = bundles.flatMap(({ metafile }) => Object.keys(metafile.inputs));
const packages = new Set(inputs.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
// minimatch comes as a bundle that already holds its dependencies.
for (const name of ['brace-expansion', 'balanced-match', '@isaacs/nonrecursive-glob-match']) packages.add(`node_modules/${name}`);
const notices = [...packages].sort().flatMap((folder) =>
  readdirSync(join(root, folder))
    .filter((name) => /^licen[cs]e/i.test(name))
    .map((name) => `== ${folder.split('node_modules/').at(-1)} ==\n\n${readFileSync(join(root, folder, name), 'utf8')}`));
writeFileSync(join(root, 'out/THIRD-PARTY.txt'), notices.join('\n\n'));
