import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { eventually, run } from '../stage.mjs';
import { call, edit, say, scenario, stage, user } from '../user.mjs';

const lines = 'one\ntwo\nthree\nfour\nfive\nsix\nseven\n';
const diff = () => user.find('.monaco-diff-editor');
const waiting = () => user.find('.statusbar-item', 'PatchPal is waiting');

export default () => {
  scenario('the light bulb fixes a bug beside unsaved text, and go test passes', async () => {
    const source = join((await run('go', ['env', 'GOROOT'])).stdout.trim(), 'src/container/ring');
    const [right, wrong] = ['for p := r.Next(); p != r; p = p.next {\n\t\t\tn++', 'for p := r.Next(); p != r; p = p.next {\n\t\t\tn--'];
    const original = fs.readFileSync(join(source, 'ring.go'), 'utf8');
    const broken = original.replace(right, wrong);
    user.files({ 'go.mod': 'module example.com/ring\n\ngo 1.22\n', 'ring.go': broken, 'ring_test.go': fs.readFileSync(join(source, 'ring_test.go')) });
    await assert.rejects(run('go', ['test', '.'], { cwd: stage.project }), ({ stdout }) => stdout.includes('FAIL'));
    await user.script(
      { ...say('`Len` counts down in its loop, so every ring of two or more has the wrong length.'), ...edit('ring.go', wrong, right) },
      call('run_shell', { command: 'go test .' }),
      say('Fixed in ring.go: the loop now counts **up**, and `go test` passes.'),
    );

    await user.open('ring.go');
    await user.type('// Mine, and not saved.\n');
    const typed = await eventually(async () => (await user.text('ring.go')).match(/^\/\/ Mine, and not saved\.\n/)?.input.slice(0, -broken.length) ?? false);
    const line = (typed + broken).split('\n').findIndex((text) => text === '\t\t\tn--');
    await user.host(({ vscode, uri, problems }, line) => problems.set(uri('ring.go'), [new vscode.Diagnostic(new vscode.Range(line, 3, line, 6), 'Len is wrong')]), line);
    // The bulb can vanish as it is about to be clicked. A move of the cursor brings it back.
    await eventually(async () => {
      await user.open('ring.go', line, 5);
      await user.open('ring.go', line, 4);
      await user.find('.monaco-editor .codicon-light-bulb:visible').first().click({ timeout: 3000 });
    });
    await user.find('.action-widget .monaco-list-row', 'Fix with PatchPal: Len is wrong').waitFor();
    await user.screenshot('light bulb');
    // Another server reports while the menu is open, and VS Code asks for the actions anew. By the third time it has dropped the first.
    await user.host(async ({ vscode, uri, problems, cleanup }) => {
      let asked;
      cleanup.push(vscode.languages.registerCodeActionsProvider('go', { provideCodeActions: () => void asked?.() }));
      for (const code of [1, 2, 3]) {
        problems.set(uri('ring.go'), [Object.assign(problems.get(uri('ring.go'))[0], { code })]);
        await new Promise((resolve) => (asked = resolve));
      }
    });
    await user.press('Enter');

    await diff().locator('.view-line', { hasText: 'n++' }).first().waitFor();
    assert.match(await user.told(), /n--[^]*Len is wrong/);
    await user.chat('.request', 'ring.go').waitFor();
    await user.screenshot('approval');
    assert.equal(await user.text('ring.go'), typed + broken);
    await user.clickToast('ring.go', 'Allow');
    await user.toast('Save your unsaved changes in ring.go').waitFor();
    assert.equal(await user.text('ring.go'), typed + original);
    assert.equal(user.disk('ring.go'), broken);
    await user.clickToast('Save your unsaved changes', 'Save');

    await user.chat('.markdown', 'passes').waitFor();
    assert.match(await user.told(), /ok\s+example.com\/ring/);
    assert.equal(user.disk('ring.go'), typed + original);
    assert.equal(await diff().count(), 0);
    await user.screenshot('fixed');
  });

  scenario('Deny changes nothing, and a reason from the chat reaches the model', async () => {
    user.files({ 'deny.txt': lines, 'reason.txt': lines });
    await user.script(edit('deny.txt', 'two', '2'), edit('reason.txt', 'three', '3'), say('As you wish.'));
    await user.send('change it');
    await user.clickToast('deny.txt', 'Deny');
    await diff().locator('.view-line', { hasText: /^3$/ }).waitFor();
    await user.chat('.request', 'reason.txt').waitFor();
    await user.chat('.request input').fill('spell numbers out');
    await user.chat('.request input').press('Enter');
    await user.chat('.markdown', 'As you wish').waitFor();
    assert.match(await user.told(), /spell numbers out/);
    assert.deepEqual([user.disk('deny.txt'), user.disk('reason.txt')], [lines, lines]);
    for (const gone of [diff(), waiting(), user.toast('reason.txt'), user.chat('.request')]) await gone.waitFor({ state: 'hidden' });
  });

  scenario('typing goes on while the dialog waits, and the status bar answers after the toast has gone', async () => {
    user.files({ 'typing.txt': lines });
    await user.script(edit('typing.txt', 'two', '2'), say('Done.'));
    await user.open('typing.txt', 6, 5);
    await user.command('patchpal.run', 'change it');
    await diff().waitFor();
    await user.type(' and eight');
    await user.shows('typing.txt', lines.replace('seven', 'seven and eight'));
    await user.command('notifications.clearAll');
    await waiting().click();
    await user.pick(/^Allow$/);
    await user.idle();
    assert.equal(await user.text('typing.txt'), lines.replace('seven', 'seven and eight').replace('two', '2'));
    assert.equal(user.disk('typing.txt'), lines);
  });

  scenario('a change of indentation, which the diff editor does not mark, stands in the chat', async () => {
    user.files({ 'indent.txt': 'if asked:\n    warn()\n    erase()\n' });
    await user.script(edit('indent.txt', '    erase()', 'erase()'), say('As you wish.'));
    await user.command('workbench.view.explorer');
    await user.command('patchpal.run', { prompt: 'tidy it', quick: true });
    await diff().waitFor();
    await user.chat('.request pre', '+erase()').waitFor();
    await user.screenshot('indentation');
  });

  scenario('a quick edit takes one request', async () => {
    user.files({ 'quick.txt': lines });
    await user.script(edit('quick.txt', 'three', 'THREE'));
    await user.open('quick.txt', 2, 0, 2, 5);
    await user.press('Control+Alt+k');
    await user.enter('Quick edit', 'shout');
    // Only the active group shows its buttons, and the closing input box may take the focus back from the diff.
    const allow = user.find('.editor-actions').getByRole('button', { name: 'Allow' });
    await eventually(async () => {
      await diff().click();
      await allow.click({ timeout: 2000 });
    });
    await eventually(() => user.disk('quick.txt') === lines.replace('three', 'THREE'));
    await user.idle();
    assert.equal((await user.requests()).length, 1);
    assert.match(await user.told(), /Selected, lines 3-3/);
  });

  scenario('Refactor, Document and Write tests run from the light bulb', async () => {
    user.files({ 'halve.py': 'def halve(n):\n    m = n / 2\n    return m\n' });
    const actions = {
      Refactor: [edit('halve.py', 'm = n / 2\n    return m', 'return n / 2'), say('Done.')],
      Document: [edit('halve.py', '(n):\n', '(n):\n    "Half of n."\n')],
      'Write tests': [call('write_file', { path: 'test_halve.py', content: 'from halve import halve\n' }), say('Done.')],
    };
    for (const [action, steps] of Object.entries(actions)) {
      await user.script(...steps);
      await user.open('halve.py', 0, 0, 2, 0);
      await user.chooseAction(`${action} with PatchPal`);
      await user.chat('.request', 'halve.py').waitFor();
      assert.match(await user.told(), new RegExp(`${action}[^]*Selected, lines 1-2`, 'i'));
      await user.chat('.request button', /^Allow$/).click();
      await user.idle();
    }
    assert.equal(user.disk('halve.py'), 'def halve(n):\n    "Half of n."\n    return n / 2\n');
    assert.equal(user.disk('test_halve.py'), 'from halve import halve\n');
    assert.equal((await user.requests()).length, 5);
  });

  scenario('hunks are kept or reverted one by one, or all at once', async () => {
    user.files({ 'hunks.txt': lines });
    await user.open('hunks.txt');
    await user.turn(edit('hunks.txt', 'one', '1'), edit('hunks.txt', 'four\n', ''), edit('hunks.txt', 'seven', '7'));
    const listed = (count) => user.find('.pane .monaco-list-row', count).waitFor();
    const lens = (title) => user.find('.codelens-decoration a', title);
    await listed('3 changes');
    await eventually(async () => (await lens('Revert').count()) === 3);
    await user.screenshot('hunks');
    await user.find('.view-line', /^7$/).locator('span').last().hover();
    await user.find('.monaco-hover', /Before PatchPal's change:\s*seven/).waitFor();
    await lens('Compare').first().click();
    await diff().locator('.view-line', { hasText: 'four' }).first().waitFor();
    await user.command('workbench.action.closeActiveEditor');
    await eventually(async () => (await lens('Revert').count()) === 3);
    await lens('Revert').first().click();
    await eventually(async () => (await lens('Keep').count()) === 2);
    await lens('Keep').first().click();
    await listed('1 change');
    await user.find('.pane-header', 'Changes').hover();
    await stage.page.getByRole('button', { name: 'Keep All Changes' }).click();
    await lens('Keep').first().waitFor({ state: 'hidden' });
    assert.equal(user.disk('hunks.txt'), 'one\ntwo\nthree\nfive\nsix\n7\n');
  });

  scenario("undo takes back a turn, and none of the user's typing", async () => {
    user.files({ 'undo.txt': lines });
    await user.turn(edit('undo.txt', 'one', '1'), call('write_file', { path: 'made/new.txt', content: 'new\n' }));
    assert.equal(user.disk('made/new.txt'), 'new\n');
    await user.open('undo.txt', 6, 5);
    await user.type('!');
    await user.chat('button', 'Undo these edits').click();
    await user.chat('.notice', 'undo.txt').waitFor();
    assert.equal(await user.text('undo.txt'), lines.replace('seven', 'seven!'));
    assert.ok(!user.exists('made/new.txt'));
  });

  scenario('the edits of a stopped turn can be undone, though a prompt waited behind it', async () => {
    user.files({ 'stopped.txt': lines });
    await user.script(edit('stopped.txt', 'one', '1'), { hang: true });
    await user.command('patchpal.run', { prompt: 'go', mode: 'auto-edit' });
    await eventually(async () => (await user.requests()).length === 2);
    await user.command('patchpal.run', { prompt: 'and then', queue: true });
    await user.command('patchpal.stop');
    await user.chat('.notice', 'before it was sent: and then').waitFor();
    await user.chat('.notice', 'Stopped').waitFor();
    await user.chat('button', 'Undo these edits').click();
    await eventually(() => user.disk('stopped.txt') === lines);
    await user.chat('button', 'Undo these edits').waitFor({ state: 'hidden' });
  });

  scenario('a question takes an answer in words', async () => {
    await user.script(call('ask_user', { question: 'Which port?', options: ['80', '443'] }), say('Noted.'));
    await user.send('serve it');
    await user.clickToast('Which port?', 'Another answer');
    await user.enter('Which port?', '8443');
    await user.chat('.markdown', 'Noted').waitFor();
    assert.match(await user.told(), /8443/);
  });
};
