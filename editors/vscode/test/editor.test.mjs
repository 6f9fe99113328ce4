// Installs the built .vsix in code-server, and uses it through Chromium.

import { after, before, describe, test } from 'node:test';
import { missing } from './stage.mjs';

if (missing.length > 0) {
  const message = `not on PATH: ${missing.join(', ')}`;
  test('in VS Code', { skip: process.env.CI !== 'true' && message }, () => Promise.reject(new Error(message)));
} else {
  const { stage } = await import('./user.mjs');
  describe('in VS Code', async () => {
    before(() => stage.start());
    after(() => stage.stop());
    // 'servers' comes before any scenario that would start TypeScript's server, and 'lifecycle' closes the folder.
    for (const topic of ['approval', 'bytes', 'instants', 'buffers', 'chat', 'undo', 'conversations', 'servers', 'look', 'languages', 'other-agents', 'lifecycle']) (await import(`./scenarios/${topic}.mjs`)).default();
  });
}
