// The user acts at the worst moment of a save, a reload or a deletion.

import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { eventually } from '../stage.mjs';
import { call, deletion, edit, scenario, stage, user } from '../user.mjs';

/** Runs a turn, and holds up its first save, move or deletion, past all the extension's checks, while the user acts. */
async function interrupted(step, act, ...steps) {
  await user.host(({ vscode, cleanup }, step) => {
    const save = 'workbench.action.files.saveWithoutFormatting';
    const hold = () => new Promise((resolve) => {
      hook.dispose();
      globalThis.release = resolve;
    });
    const hook = step === 'save'
      ? vscode.commands.registerCommand(save, () => hold().then(() => vscode.commands.executeCommand(save)))
      : vscode.workspace[step === 'move' ? 'onWillRenameFiles' : 'onWillDeleteFiles']((event) => event.waitUntil(hold()));
    globalThis.release = undefined;
    cleanup.push(hook);
  }, step);
  const turn = user.turnIn('yolo', ...steps);
  await eventually(() => user.host(() => globalThis.release !== undefined));
  await act();
  await user.host(() => globalThis.release());
  await turn;
}

async function typeIn(name, text) {
  const before = await user.text(name);
  await user.type(text);
  await user.shows(name, text + before);
}

async function savesAs(name, text) {
  await user.press('Control+s');
  await eventually(async () => assert.deepEqual([user.disk(name), await user.isDirty(name)], [text, false]));
}

export default () => {
  scenario('a key pressed during our save stays unsaved work', async () => {
    user.files({ 'slipped.txt': '\uFEFFa\r\nold\r\n' });
    await user.open('slipped.txt');
    await interrupted('save', () => typeIn('slipped.txt', 'k'), edit('slipped.txt', 'old', 'new'), call('read_file', { path: 'slipped.txt' }));
    assert.equal(user.disk('slipped.txt'), '\uFEFFa\r\nnew\r\n');
    assert.match(await user.told(), /ka\s+new/);
    await user.type('e');
    await user.shows('slipped.txt', 'kea\r\nnew\r\n');
    await savesAs('slipped.txt', '\uFEFFkea\r\nnew\r\n');
  });

  scenario("the user's own save in that instant stands", async () => {
    user.files({ 'own.txt': 'a\nold\n' });
    await user.open('own.txt');
    await interrupted('save', () => typeIn('own.txt', 'k').then(() => savesAs('own.txt', 'ka\nnew\n')), edit('own.txt', 'old', 'new'));
    assert.deepEqual([user.disk('own.txt'), await user.isDirty('own.txt')], ['ka\nnew\n', false]);
  });

  scenario('a tab that the user turns to during our save stays unsaved, also through undo and redo', async () => {
    user.files({ 'left.txt': 'old\n', 'turned.txt': 'saved\n' });
    await user.open('turned.txt');
    await typeIn('turned.txt', 'mine');
    await user.open('left.txt');
    await interrupted('save', () => user.open('turned.txt'), edit('left.txt', 'old', 'new'));
    assert.match(await user.told(), /left.txt was edited but not saved/);
    assert.deepEqual([await user.text('left.txt'), user.disk('turned.txt'), await user.isDirty('turned.txt')], ['new\n', 'saved\n', true]);
    await user.command('undo');
    await user.shows('turned.txt', 'saved\n');
    const version = () => user.host(({ vscode }) => vscode.window.activeTextEditor.document.version);
    const undone = await version();
    await user.command('redo');
    await eventually(async () => (await version()) === undone + 2 && user.isDirty('turned.txt'));
    await savesAs('turned.txt', 'minesaved\n');
  });

  scenario('a key pressed before a file that the server wrote is reloaded loses neither', async () => {
    user.files({ 'unloaded.txt': 'a\r\nb\nold\n' });
    await user.open('unloaded.txt');
    await user.host(({ vscode, uri, cleanup, files }) => {
      const { readFile } = files;
      const restore = () => (files.readFile = readFile);
      cleanup.push({ dispose: restore });
      files.readFile = async (path, ...rest) => {
        const bytes = await readFile(path, ...rest);
        if (path === uri('unloaded.txt').fsPath && bytes.includes('newer')) {
          restore();
          await vscode.commands.executeCommand('type', { text: 'k' });
        }
        return bytes;
      };
    });
    await user.turn(edit('unloaded.txt', 'old', 'newer'));
    assert.equal(await user.text('unloaded.txt'), 'ka\nb\nnewer\n');
    await savesAs('unloaded.txt', 'ka\nb\nnewer\n');
  });

  scenario('a key pressed while an unsaved file is deleted brings it back as it was', async () => {
    const name = 'being-deleted.txt';
    user.files({ [name]: 'saved\n' });
    fs.chmodSync(join(stage.project, name), 0o750);
    await user.open(name);
    await typeIn(name, 'mine ');
    const press = () => user.type('k').then(() => user.shows(name, 'mine ksaved\n'));
    await interrupted('deletion', press, call('read_file', { path: name }), deletion(name));
    assert.match(await user.told(), /^Error.*changed|^Error.*meanwhile/i);
    assert.deepEqual([user.disk(name), fs.statSync(join(stage.project, name)).mode & 0o777], ['saved\n', 0o750]);
    await user.find('.monaco-editor.focused').waitFor();
    await user.type('e');
    await user.shows(name, 'mine kesaved\n');
    await savesAs(name, 'mine kesaved\n');
  });

  scenario('a key pressed while an unsaved file is moved goes along', async () => {
    user.files({ 'being-moved.txt': 'saved\n' });
    await user.open('being-moved.txt');
    await typeIn('being-moved.txt', 'mine ');
    const press = () => user.type('k').then(() => user.shows('being-moved.txt', 'mine ksaved\n'));
    await interrupted('move', press, call('apply_patch', { patch_content: '*** Begin Patch\n*** Update File: being-moved.txt\n*** Move to: elsewhere.txt\n*** End Patch\n' }));
    assert.deepEqual([user.exists('being-moved.txt'), user.disk('elsewhere.txt'), await user.text('elsewhere.txt')], [false, 'saved\n', 'mine ksaved\n']);
  });
};
