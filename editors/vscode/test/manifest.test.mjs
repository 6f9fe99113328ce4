import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { settings } from '../scripts/settings.mjs';

const read = (path) => readFileSync(new URL(`../${path}`, import.meta.url), 'utf8');
const { contributes } = JSON.parse(read('package.json'));

test("the settings are the server's", () => {
  assert.deepEqual(contributes.configuration.properties, settings(), 'Run `npm run settings`');
});

test('a workspace cannot set what runs a program, loosens permissions or redirects a key', () => {
  const keys = 'serverPath apiKeyCommand shell shellWrapper env python mcpServers mode rules policies sandbox allowSudo outsideWorkspace model baseURL headers webAddresses';
  for (const key of keys.split(' ')) assert.equal(contributes.configuration.properties[`patchpal.${key}`].scope, 'machine', key);
});

test("no command has the name of one of the server's", () => {
  const taken = read('../../docs/protocol.md').match(/patchpal\.\w+/g);
  assert.deepEqual(contributes.commands.filter(({ command }) => taken.includes(command)), []);
});
