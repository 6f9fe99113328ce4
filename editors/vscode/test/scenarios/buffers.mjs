// What becomes of the user's tabs and unsaved text.

import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { eventually } from '../stage.mjs';
import { call, deletion, edit, say, scenario, stage, user } from '../user.mjs';

export default () => {
  for (const mode of ['off', 'afterDelay', 'onFocusChange', 'onWindowChange']) {
    scenario(`with auto-save ${mode}, edits of other tabs leave the typing, the focus and the layout alone`, async () => {
      await user.set('files.autoSave', mode);
      await user.set('files.trimTrailingWhitespace', true);
      await user.set('editor.formatOnSave', true);
      const [behind, front] = [`behind-${mode}.txt`, `front-${mode}.txt`];
      user.files({ [behind]: 'a \nold\n', [front]: '' });
      await user.open(behind);
      await user.open(front);
      await user.host(({ vscode, cleanup }) => {
        globalThis.moves = 0;
        const count = () => globalThis.moves++;
        cleanup.push(vscode.window.onDidChangeActiveTextEditor(count), vscode.window.tabGroups.onDidChangeTabGroups(({ opened }) => opened.forEach(count)));
      });
      await user.type('export const ');
      await user.turn(edit(behind, 'old', 'new'));
      await user.type('price');
      await eventually(async () => (await user.text(front)).endsWith('price'));
      assert.equal(await user.text(front), 'export const price');
      assert.equal(await user.host(() => globalThis.moves), 0);
      if (mode !== 'afterDelay') assert.equal(user.disk(front), '');
      assert.deepEqual([user.disk(behind), await user.text(behind), await user.isDirty(behind)], ['a \nnew\n', 'a \nnew\n', false]);
    });
  }

  scenario('a proposed edit does not make auto-save trim what the user is typing', async () => {
    await user.set('files.autoSave', 'onFocusChange');
    await user.set('files.trimTrailingWhitespace', true);
    user.files({ 'proposed.txt': 'old\n', 'untrimmed.txt': '' });
    await user.open('untrimmed.txt');
    await user.type('export const ');
    await user.script(edit('proposed.txt', 'old', 'new'), say('Done.'));
    await user.command('patchpal.run', { prompt: 'go', mode: 'ask' });
    await user.chat('.request', 'proposed.txt').waitFor();
    await user.command('patchpal.answer', 'Allow');
    await user.idle();
    await user.type('price');
    await eventually(async () => (await user.text('untrimmed.txt')).endsWith('price'));
    assert.deepEqual([await user.text('untrimmed.txt'), user.disk('untrimmed.txt'), user.disk('proposed.txt')], ['export const price', '', 'new\n']);
  });

  scenario('a renamed file keeps its tab and its unsaved text, also when that is undone', async () => {
    user.files({ 'named.txt': 'a\nb\n' });
    await user.open('named.txt', 2);
    await user.type('mine');
    await user.shows('named.txt', 'a\nb\nmine');
    await user.turn(call('apply_patch', { patch_content: '*** Begin Patch\n*** Update File: named.txt\n*** Move to: new/renamed.txt\n@@\n-a\n+A\n*** End Patch\n' }));
    assert.deepEqual([user.exists('named.txt'), user.disk('new/renamed.txt'), await user.text('new/renamed.txt')], [false, 'a\nb\n', 'A\nb\nmine']);
    assert.deepEqual(await user.tabs(), [['renamed.txt']]);
    await user.command('patchpal.undo');
    assert.deepEqual([user.exists('new'), user.disk('named.txt'), await user.text('named.txt')], [false, 'a\nb\n', 'a\nb\nmine']);
  });

  scenario('auto-edit asks before it deletes unsaved text', async () => {
    user.files({ 'asked.txt': 'saved\n' });
    await user.open('asked.txt');
    await user.type('mine ');
    await user.shows('asked.txt', 'mine saved\n');
    await user.script(deletion('asked.txt'), say('Kept.'));
    await user.command('patchpal.run', { prompt: 'go', mode: 'auto-edit' });
    await user.chat('.request', 'with your unsaved changes').waitFor();
    await user.command('patchpal.answer', 'Deny');
    await user.idle();
    assert.equal(await user.text('asked.txt'), 'mine saved\n');
  });

  scenario('a file that was closed without saving and then removed is gone', async () => {
    user.files({ 'discarded.txt': 'saved\n' });
    await user.open('discarded.txt');
    await user.type('mine ');
    await user.shows('discarded.txt', 'mine saved\n');
    await user.command('workbench.action.revertAndCloseActiveEditor');
    fs.rmSync(join(stage.project, 'discarded.txt'));
    await user.turn(call('read_file', { path: 'discarded.txt' }));
    assert.match(await user.told(), /does not exist/);
  });
};
