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
    assert.equal(await user.toast().count(), 0);
    await user.answer('ring.go', 'Allow');
    await user.chat('.request', 'Save your unsaved changes in ring.go').waitFor();
    assert.equal(await user.text('ring.go'), typed + original);
    assert.equal(user.disk('ring.go'), broken);
    await user.answer('Save your unsaved changes', 'Save');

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
    await user.answer('deny.txt', 'Deny');
    await diff().locator('.view-line', { hasText: /^3$/ }).waitFor();
    await user.chat('.request', 'reason.txt').waitFor();
    await user.chat('.request input').fill('spell numbers out');
    await user.chat('.request input').press('Enter');
    await user.chat('.markdown', 'As you wish').waitFor();
    assert.match(await user.told(), /spell numbers out/);
    assert.deepEqual([user.disk('deny.txt'), user.disk('reason.txt')], [lines, lines]);
    for (const gone of [diff(), waiting(), user.chat('.request')]) await gone.waitFor({ state: 'hidden' });
  });

  scenario("a long diff leaves its buttons and the model's words in view, colours whole comments, and leads to its line", async () => {
    user.files({ 'long.c': 'int a;\nint b;\n' });
    const body = `/*\nreturn to sender\n*/\n${'a = b;\n'.repeat(200)}`;
    await user.script({ ...say('Here is why.'), ...edit('long.c', 'int b;\n', body) }, say('Done.'));
    await user.send('lengthen it');
    await user.chat('.request .line.added .hljs-comment', 'return to sender').waitFor();
    const isInView = (node) => new Promise((resolve) => new IntersectionObserver(([seen]) => resolve(seen.intersectionRatio > 0.95)).observe(node));
    for (const part of [user.chat('.markdown', 'Here is why'), user.chat('.request button', /^Deny$/)]) await eventually(() => part.evaluate(isInView));
    await user.answer('long.c', 'Allow');
    await user.chat('.call.done').getByRole('button', { name: 'Open the file' }).click();
    await eventually(async () => assert.equal(await user.cursor(), 'long.c:2'));
  });

  scenario('typing goes on while the dialog waits, and the status bar answers it', async () => {
    user.files({ 'typing.txt': lines });
    await user.script(edit('typing.txt', 'two', '2'), say('Done.'));
    await user.open('typing.txt', 6, 5);
    await user.command('patchpal.run', 'change it');
    await diff().waitFor();
    await user.type(' and eight');
    await user.shows('typing.txt', lines.replace('seven', 'seven and eight'));
    await waiting().click();
    await user.pick(/^Allow$/);
    await user.idle();
    assert.equal(await user.text('typing.txt'), lines.replace('seven', 'seven and eight').replace('two', '2'));
    assert.equal(user.disk('typing.txt'), lines);
  });

  scenario('with the chat hidden, a toast asks and then leaves; what it cannot show opens the chat, and no split is taken over', async () => {
    const name = '[x](command:workbench.action.zoomIn).txt';
    user.files({ [name]: 'old\n', 'indent.txt': 'if asked:\n    warn()\n    erase()\n', 'split.txt': 'old\n' });
    const ask = async (...change) => {
      await user.script(edit(...change));
      await user.command('workbench.view.explorer');
      await user.command('patchpal.run', { prompt: 'tidy it', quick: true });
    };
    await ask(name, 'old', 'new');
    const links = user.toast('zoomIn').locator('.notification-list-item-message a');
    await eventually(async () => assert.deepEqual(await links.allInnerTexts(), ['Allow', 'Allow for session', 'Always allow', 'Deny']));
    await user.screenshot('toast');
    await links.first().click();
    await eventually(() => user.disk(name) === 'new\n');
    await user.idle();

    // The diff editor does not mark a change of indentation.
    await ask('indent.txt', '    erase()', 'erase()');
    await diff().waitFor();
    await user.chat('.request .line.added', 'erase()').waitFor();
    await user.answer('indent.txt', 'Deny');
    await user.idle();

    await user.open('indent.txt');
    await user.command('workbench.action.splitEditor');
    await ask('split.txt', 'old', 'new');
    await user.chat('.request .line.added', 'new').waitFor();
    assert.deepEqual(await user.tabs(), [['indent.txt'], ['indent.txt']]);
    await user.chat('.request .file').click();
    await eventually(async () => assert.deepEqual(await user.tabs(), [['indent.txt'], ['indent.txt'], ['split.txt (proposed)']]));
    await user.command('notifications.showList');
    await user.find('.notifications-center', 'Edit split.txt').waitFor(); // the running turn's progress
    assert.doesNotMatch(await user.find('.notifications-center').innerText(), /zoomIn/);
    await user.command('notifications.hideList');
  });

  scenario('a quick edit takes one request, and says how it is going and when it changed nothing', async () => {
    user.files({ 'quick.txt': lines });
    await user.script(edit('quick.txt', 'three', 'THREE'));
    await user.open('quick.txt', 2, 0, 2, 5);
    await user.press('Control+Alt+k');
    await user.enter('Quick edit', 'shout');
    await eventually(async () => assert.deepEqual(await user.annotations(), ['PatchPal is editing…']));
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

    await user.command('patchpal.keepAll');
    await user.script(say('Some talk.'), say('It is loud already.'));
    const release = stage.holdNextReply();
    await user.command('patchpal.run', 'talk');
    await user.chat('.working').waitFor();
    await user.open('quick.txt', 2, 0, 2, 5);
    await user.press('Control+Alt+k');
    await user.enter('Quick edit', 'louder');
    await eventually(async () => assert.match((await user.annotations()).join(), /queued/));
    await user.screenshot('quick edit');
    release();
    await user.toast('PatchPal changed nothing. It is loud already.').waitFor();
    await eventually(async () => assert.deepEqual(await user.annotations(), []));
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

  scenario('a question takes an answer in words, with an image', async () => {
    await user.script(call('ask_user', { question: 'Which port?', options: ['80', '443'] }), say('Noted.'));
    await user.send('serve it');
    await user.chat('.request', 'Which port?').waitFor();
    await user.screenshot('question');
    await user.pasteImage();
    await user.send('8443');
    await user.chat('.markdown', 'Noted').waitFor();
    assert.match((await user.requests()).at(-1).body, /8443.*data:image\/png/);
  });
};
