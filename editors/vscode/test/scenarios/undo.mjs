// Review, undo, redo and rewind, also of what commands changed.

import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { eventually, run } from '../stage.mjs';
import { call, edit, say, scenario, shell, stage, user } from '../user.mjs';

const lines = 'one\ntwo\nthree\nfour\nfive\nsix\nseven\n';
const undo = () => user.chat('.undo');
const lens = (title) => user.find('.codelens-decoration a', title);

export default () => {
  scenario('hunks show their old lines, and are stepped through, kept and reverted', async () => {
    user.files({ 'hunks.txt': lines, 'hunks2.txt': lines });
    await user.open('hunks.txt');
    await user.turn(edit('hunks.txt', 'one', '1'), edit('hunks.txt', 'four\n', ''), edit('hunks.txt', 'seven', '7'), edit('hunks2.txt', 'two', '2'), edit('hunks2.txt', 'six', '6'));
    await user.change('hunks.txt').filter({ hasText: '+2 −3' }).waitFor();
    await eventually(async () => assert.deepEqual(await user.annotations(), ['four', 'one', 'seven']));
    await user.screenshot('hunks');
    await user.find('.view-line', /^7$/).locator('span span').first().hover();
    await user.find('.monaco-hover', /Before PatchPal's change:\s*seven/).waitFor();

    await user.open('hunks.txt', 3);
    for (const [key, place] of [['Alt+F5', 'hunks.txt:6'], ['Alt+F5', 'hunks2.txt:2'], ['Shift+Alt+Enter', 'hunks2.txt:6'], ['Shift+Alt+Backspace', 'hunks.txt:1'], ['Shift+Alt+F5', 'hunks.txt:6']]) {
      await user.find('.monaco-editor.focused').waitFor();
      await user.press(key);
      await eventually(async () => assert.equal(await user.cursor(), place));
    }
    assert.equal(user.disk('hunks2.txt'), lines.replace('two', '2'));

    await eventually(async () => (await lens('Revert').count()) === 3);
    await lens('Revert').first().dblclick();
    await eventually(async () => (await lens('Keep').count()) === 2);
    await lens('Keep').first().click();
    await user.change('hunks.txt').filter({ hasText: '+1 −1' }).waitFor();
    await user.find('.pane-header', 'Changes').hover();
    await stage.page.getByRole('button', { name: 'Keep All Changes' }).click();
    await lens('Keep').first().waitFor({ state: 'hidden' });
    assert.equal(user.disk('hunks.txt'), 'one\ntwo\nthree\nfive\nsix\n7\n');
    assert.equal(await user.toast().count(), 0);
  });

  scenario('undo brings back what commands removed or moved, past a formatter and past typing', async () => {
    const [a, util] = ['def f():\n    return 1\n\nprint(f())\n', 'def f():\n    return 1\n'];
    user.files({ 'work/notes.txt': 'not committed\n', 'work/data.db': '\0\x01', 'a.py': a, 'undo.txt': lines });
    await user.turn(edit('undo.txt', 'one', '1'));
    await user.turn(shell('rm -r work'));
    await user.chat('.notice.warning', 'work/notes.txt').waitFor();
    await user.chat('.changed .delete', 'notes.txt').waitFor();
    await undo().dblclick();
    await user.chat('.redo').waitFor();
    assert.deepEqual([user.disk('work/notes.txt'), user.disk('work/data.db'), user.disk('undo.txt')], ['not committed\n', '\0\x01', lines.replace('one', '1')]);

    await user.turn(call('write_file', { path: 'made/util.py', content: util }), edit('a.py', util, 'from made.util import f\n'), shell('sed -i s/two/2/ undo.txt'));
    user.files({ 'a.py': user.disk('a.py').replace('import f', 'import  f') });
    await user.open('undo.txt', 6, 5);
    await user.type('!');
    await user.shows('undo.txt', '1\n2\nthree\nfour\nfive\nsix\nseven!\n');
    await undo().click();
    await user.chat('.notice:has(.redo)', 'a.py').waitFor();
    assert.deepEqual([user.disk('a.py'), user.exists('made'), await user.text('undo.txt')], [a, false, '1\ntwo\nthree\nfour\nfive\nsix\nseven!\n']);
    await user.chat('.redo').click();
    await user.chat('.notice:has(.undo)', 'Redid').waitFor();
    assert.equal(user.disk('made/util.py'), util);
    assert.equal(await undo().count(), 1);
    assert.equal(await user.toast().count(), 0);
  });

  scenario('a turn counts all of its files, though it lists only the first', async () => {
    await user.turn(shell('mkdir many; for i in $(seq 101); do echo $i > many/$i; done'));
    await user.chat('.changed .heading', '101 files changed').waitFor();
    await user.command('patchpal.keepAll');
    fs.rmSync(join(stage.project, 'many'), { recursive: true });
  });

  scenario('an undo spends nothing while the work is stashed, and asks before it overwrites later work', async (t) => {
    const git = (...args) => run('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], { cwd: stage.project });
    t.after(() => fs.rmSync(join(stage.project, '.git'), { recursive: true }));
    user.files({ 'stashed.txt': lines });
    for (const args of [['init'], ['add', 'stashed.txt'], ['commit', '-m', 'start']]) await git(...args);
    await user.turn(edit('stashed.txt', 'one', 'agent'));
    await git('stash');
    await user.change('stashed.txt').waitFor({ state: 'hidden' });
    await undo().click();
    await user.toast(/nothing/i).waitFor();
    await git('stash', 'pop');
    await user.change('stashed.txt').waitFor();

    user.files({ 'stashed.txt': lines.replace('one', 'mine') });
    await user.change('stashed.txt').waitFor({ state: 'hidden' });
    await undo().click();
    await user.find('.monaco-dialog-box', 'stashed.txt').waitFor();
    await user.screenshot('force');
    assert.equal(user.disk('stashed.txt'), lines.replace('one', 'mine'));
    await user.confirm('Undo Anyway');
    await eventually(() => user.disk('stashed.txt') === lines);
    await user.chat('.redo').click();
    await eventually(() => user.disk('stashed.txt') === lines.replace('one', 'mine'));
  });

  scenario('an approval lists a rename, a new file and a deletion; /undo and /redo work past format-on-save', async () => {
    const long = 'a line\n'.repeat(20);
    user.files({ 'listed/before.txt': `${long}f(a,b)\n`, 'listed/gone.txt': 'x\n' });
    const patch = '*** Update File: listed/before.txt\n*** Move to: listed/after.txt\n@@\n-f(a,b)\n+g(a,b)\n*** Add File: listed/made.txt\n+new\n*** Delete File: listed/gone.txt';
    await user.script(call('apply_patch', { patch_content: `*** Begin Patch\n${patch}\n*** End Patch\n` }), say('Moved.'));
    await user.send('move it');
    const rows = ['A made.txt listed +1', 'D gone.txt listed −1', 'R after.txt listed · from before.txt +1 −1'];
    await eventually(async () => assert.deepEqual(await user.fileRows('.request'), rows));
    assert.deepEqual((await user.chat('.request .line.removed').allInnerTexts()).sort(), ['f(a,b)', 'x']);
    await user.chat('.request .line.rename', 'listed/before.txt → listed/after.txt').waitFor();
    await user.screenshot('several files');
    await user.answer('after.txt', 'Allow');
    await eventually(async () => assert.deepEqual(await user.fileRows('.changed'), rows));

    await user.set('editor.formatOnSave', true);
    await user.host(({ vscode, cleanup }) => void cleanup.push(vscode.languages.registerDocumentFormattingEditProvider('plaintext', {
      provideDocumentFormattingEdits: () => [vscode.TextEdit.insert(new vscode.Position(20, 4), ' ')],
    })));
    await user.open('listed/after.txt');
    await user.press('Control+s');
    await eventually(() => user.disk('listed/after.txt').endsWith('g(a, b)\n'));
    await user.send('/undo');
    await user.chat('.redo').waitFor();
    assert.equal(await user.chat('.user').last().innerText(), '/undo'); // without the open file's name
    assert.deepEqual(fs.readdirSync(join(stage.project, 'listed')), ['before.txt', 'gone.txt']);
    assert.match(user.disk('listed/before.txt'), /\nf\(a, ?b\)\n$/);
    await user.idle();
    await user.send('/redo');
    await undo().waitFor();
    assert.deepEqual([fs.readdirSync(join(stage.project, 'listed')), (await user.requests()).length], [['after.txt', 'made.txt'], 2]);
  });

  scenario('a rewind takes back turns, also a stopped one, and hands the prompt back', async () => {
    user.files({ 'rewound.txt': lines });
    await user.script(edit('rewound.txt', 'one', '1'), say('First.'), edit('rewound.txt', 'two', '2'), say('Second.'), edit('rewound.txt', 'three', '3'), { hang: true });
    for (const prompt of ['the first', 'the second', 'the third']) await user.command('patchpal.run', { prompt, mode: 'auto-edit', wait: prompt !== 'the third' });
    await eventually(async () => (await user.requests()).length === 6);
    await user.chat('.changed .undo').waitFor({ state: 'hidden' });
    await user.command('patchpal.undoTurn');
    await user.chat('.notice.warning', 'A turn is running').waitFor();
    await user.command('patchpal.run', { prompt: 'and then', queue: true });
    await user.command('patchpal.stop');
    await user.chat('.notice', 'before it was sent: and then').waitFor();
    await user.chat('.notice', 'Stopped').waitFor();
    await user.chat('.user', 'the second').locator('.rewind').click();
    await user.pick('Files and conversation');
    await user.chat('.notice', 'Went back 2 turns').waitFor();
    assert.deepEqual([user.disk('rewound.txt'), await user.chat('.user').allInnerTexts()], [lines.replace('one', '1'), ['the first']]);
    await user.chatHasFocus();
    assert.equal(await user.chat('textarea').inputValue(), 'the second');
    await user.chat('.redo').click();
    await eventually(() => user.disk('rewound.txt').startsWith('1\n2\n3\n'));
    await user.chat('button', 'Open the old conversation').click();
    await user.chat('.user', 'the third').waitFor();
  });
};
