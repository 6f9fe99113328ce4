// Writes the settings of package.json from the server's schema.

import { readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const manifestFile = new URL('../package.json', import.meta.url);
const read = (file) => JSON.parse(readFileSync(file, 'utf8'));

/** These run no program, loosen no permission and redirect no key. Any other is machine-scoped. */
const perWorkspace = ['reasoningEffort', 'contextWindow', 'maxOutputTokens', 'maxSteps', 'maxCost', 'shellTimeout', 'maxFileSize', 'maxImageSize'];
const first = ['model', 'mode', 'baseURL', 'reasoningEffort', 'maxCost'];

export function settings() {
  const properties = {};
  for (const [key, { description, ...schema }] of Object.entries(read(new URL('../../../docs/settings.schema.json', import.meta.url)).properties)) {
    if (key === '$schema') continue;
    // VS Code would otherwise show an empty value, or a list's first, as if it were in force.
    if (schema.enum && !schema.default) Object.assign(schema, { enum: ['', ...schema.enum], default: '' });
    if (schema.pattern) schema.pattern = `^$|${schema.pattern}`;
    // A plain number gets a field in the settings editor. One that takes a unit, as in `5m`, keeps both types.
    if (schema.type?.includes('integer') && !description.includes('`')) schema.type = 'integer';
    if (schema.type === 'array') Object.assign(schema, { type: ['array', 'null'], default: null });
    properties[`patchpal.${key}`] = {
      markdownDescription: `${description}.`,
      scope: perWorkspace.includes(key) ? 'window' : 'machine',
      ...(first.includes(key) && { order: first.indexOf(key) }),
      ...schema,
    };
  }
  return {
    ...properties,
    'patchpal.outline': {
      markdownDescription: "Where PatchPal's symbols fill the outline and Go to Symbol.",
      scope: 'window',
      type: 'string',
      default: 'auto',
      enum: ['auto', 'always', 'off'],
      enumDescriptions: ['In languages for which no other extension has any', 'Beside those of other extensions', 'Nowhere'],
    },
    'patchpal.serverPath': { markdownDescription: 'A `patchpal-lsp` to run in place of the one inside the extension.', scope: 'machine', type: 'string' },
  };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const manifest = read(manifestFile);
  manifest.contributes.configuration.properties = settings();
  manifest.capabilities.untrustedWorkspaces.restrictedConfigurations = perWorkspace.map((key) => `patchpal.${key}`);
  writeFileSync(manifestFile, `${JSON.stringify(manifest, null, 2)}\n`);
}
