import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { eventually, write } from '../stage.mjs';
import { call, edit, say, scenario, shell, stage, user } from '../user.mjs';

/** Runs the bundled server through a script that notes its process id. */
async function watchServer() {
  const folder = await user.host(({ vscode }) => vscode.extensions.getExtension('patchpal-lsp.patchpal').extensionPath);
  const [script, pid] = [join(stage.temp, 'watched'), join(stage.temp, 'pid')];
  fs.rmSync(pid, { force: true });
  fs.writeFileSync(script, `#!/bin/sh\necho $$ > '${pid}'\nexec '${folder}/out/patchpal-lsp' "$@"\n`, { mode: 0o755 });
  await user.set('patchpal.serverPath', script);
  return eventually(() => Number(fs.readFileSync(pid, 'utf8')));
}

const status = () => user.command('patchpal.status');

export default () => {
  scenario('the first prompt asks for a model and a key, and each key goes only where it belongs', async () => {
    await user.set('patchpal.model', null);
    await user.set('patchpal.baseURL', null);
    await user.host(({ vscode, cleanup }) => void cleanup.push({ dispose: () => vscode.commands.executeCommand('patchpal.forgetKeys') }));
    await user.script(say('Hello from your address.'), say('Hello from the provider.'));
    stage.listed = ['mine', 'theirs'];
    await user.send('hello');
    await user.pick('Another address');
    await user.enter('address', stage.modelURL);
    await user.enter('API key', 'key-for-the-address');
    await user.row('theirs').waitFor();
    await user.pick('Another model');
    await user.enter("The model's name", ' ');
    await user.enter('needs the name of a model', 'mine');
    await user.chat('.markdown', 'from your address').waitFor();
    assert.deepEqual([(await user.requests())[0].model, await user.chat('.user').allInnerTexts()], ['mine', ['hello']]);
    stage.listed = undefined;
    assert.equal(stage.headers.at(-1).authorization, 'Bearer key-for-the-address');
    await user.screenshot('set up');

    await user.begin('patchpal.setUp');
    await user.pick('Anthropic');
    await user.enter('API key', 'key-for-the-provider');
    await user.pick('anthropic/');
    await user.chat('.model', 'anthropic/').waitFor();
    await user.send('again');
    await user.chat('.markdown', 'from the provider').waitFor();
    assert.match(JSON.stringify(stage.headers.at(-1)), /key-for-the-provider/);
    assert.doesNotMatch(JSON.stringify(stage.headers.at(-1)), /key-for-the-address/);
    assert.doesNotMatch(fs.readFileSync(join(stage.temp, 'data/Machine/settings.json'), 'utf8'), /key-for/);

    await user.script({ fail: 401, body: 'wrong key' }, say('Hello with the new key.'));
    await user.send('with a wrong key');
    await user.chat('.notice.error', "check the key from VS Code's secret storage").getByRole('button', { name: 'Enter the key' }).click();
    await user.enter('API key', 'key-for-a-second-try');
    await user.chat('.markdown', 'with the new key').waitFor();
    assert.match(JSON.stringify(stage.headers.at(-1)), /key-for-a-second-try/);

    // A gateway's models have such names too.
    await user.script(say('Hello from the gateway.'));
    await user.set('patchpal.baseURL', `${stage.modelURL}/`);
    await user.send('once more');
    await user.chat('.markdown', 'from the gateway').waitFor();
    assert.doesNotMatch(JSON.stringify(stage.headers.at(-1)), /key-for/);
  });

  scenario("VS Code's defaults do not override the user's settings file", async () => {
    write(stage.temp, { 'config/patchpal/settings.json': '{"profile": "minimal", "web": false}' });
    try {
      await user.command('patchpal.restart');
      await user.turn();
      assert.equal((await user.requests())[0].tools.length, 5);
    } finally {
      fs.rmSync(join(stage.temp, 'config/patchpal/settings.json'));
      await user.command('patchpal.restart');
    }
  });

  scenario('after a restart, a deleted file that VS Code still holds stays deleted, and redo still works', async () => {
    await user.turn(call('write_file', { path: 'fleeting.txt', content: 'here\n' }));
    await user.open('fleeting.txt');
    await user.command('patchpal.undo');
    await user.command('patchpal.restart');
    await user.turn(call('read_file', { path: 'fleeting.txt' }));
    assert.match(await user.told(), /does not exist/);
    await user.chat('.redo').click();
    await eventually(() => user.disk('fleeting.txt') === 'here\n');
  });

  scenario("the server gets VS Code's proxy", async () => {
    const folder = await user.host(({ vscode }) => vscode.extensions.getExtension('patchpal-lsp.patchpal').extensionPath);
    const [script, seen] = [join(stage.temp, 'proxied'), join(stage.temp, 'proxy')];
    fs.writeFileSync(script, `#!/bin/sh\necho "$HTTPS_PROXY $NO_PROXY" > '${seen}'\nexec '${folder}/out/patchpal-lsp' "$@"\n`, { mode: 0o755 });
    await user.set('patchpal.serverPath', script);
    const proxy = new URL(stage.modelURL).origin;
    await user.set('http.noProxy', ['a.example', '.b.example']);
    await user.set('http.proxy', proxy);
    await eventually(() => assert.equal(fs.readFileSync(seen, 'utf8'), `${proxy} a.example,.b.example\n`));
  });

  scenario('a missing server gives a way forward', async () => {
    await user.set('patchpal.serverPath', join(stage.temp, 'nowhere'));
    await user.clickToast(/nowhere is missing/, 'Open Settings');
    await user.find('.settings-editor .setting-item-label', 'Server Path').waitFor();
    await user.command('workbench.action.closeActiveEditor');
    await user.send('keep me');
    await user.toast('not running').waitFor();
    await eventually(async () => assert.equal(await user.chat('textarea').inputValue(), 'keep me'));
    await user.set('patchpal.serverPath', null);
    await user.script(say('Back.'));
    await user.send('hello');
    await user.chat('.markdown', 'Back').waitFor();
  });

  scenario('a crashed server comes back in its mode, and offers to go on', async () => {
    const pid = await watchServer();
    await user.chooseMode('plan');
    await user.script(say('Before the crash.'), { hang: true }, say('After the crash.'));
    await user.send('one');
    await user.chat('.markdown', 'Before the crash').waitFor();
    await user.send('two');
    await eventually(async () => (await user.requests()).length === 2);
    process.kill(pid, 'SIGKILL');
    await user.clickToast('interrupted', 'Continue');
    await user.chat('.markdown', 'After the crash').waitFor();
    assert.match((await user.requests()).at(-1).body, /Before the crash/);
    assert.equal((await status()).mode, 'plan');
    await user.set('patchpal.mode', 'auto-edit');
    await user.chat('.mode', 'auto-edit').waitFor();
  });

  scenario('a reload keeps the transcript past a compaction, a queued message, and the review of a deletion and a rename', async (t) => {
    const long = 'a line\n'.repeat(10);
    user.files({ 'old-name.txt': `${long}old\n`, 'doomed.txt': 'last words\n', 'unwanted.txt': 'x\n' });
    await user.turn({ reasoning: 'Let me think.', say: 'Remember me.', ...shell('mv old-name.txt new-name.txt && sed -i s/old/new/ new-name.txt && rm doomed.txt unwanted.txt') });
    await user.script(say('A summary.'), call('ask_user', { question: 'Which one?', options: ['Left', 'Right'] }), { hang: true }, say('Got it.'));
    await user.command('patchpal.run', { prompt: '/compact', wait: true });
    await user.pasteImage();
    await user.send('hello');
    await user.answer('Which one?', 'Left');
    await eventually(async () => (await user.requests()).length === 5);
    await user.send('for later', 'Alt+Enter');
    await user.chat('.waiting-message', 'for later').waitFor();
    const seen = await user.chat('.transcript').textContent();
    assert.match(seen, /Reasoning.*Remember me.*Run mv.*3 files changed.*compact.*hello.*Which one\?.*Left/s);

    await stage.withNewHost(() => user.begin('workbench.action.reloadWindow'));
    await user.command('patchpal.openChat');
    await eventually(async () => assert.equal(await user.chat('.transcript').textContent(), `${seen}Stopped`));
    await user.chat('.user img').waitFor();
    assert.match(await user.chat('.usage').getAttribute('title'), /^Context: [\d,]+ of [1-9]/);
    await user.chat('.waiting-message', 'for later').getByRole('button', { name: 'Send now' }).click();
    await user.chat('.markdown', 'Got it').waitFor();

    await user.change('new-name.txt').filter({ hasText: '+1 −1 · from old-name.txt' }).waitFor();
    await user.change('doomed.txt').click();
    await user.find('.monaco-diff-editor .view-line', /last.words/).first().waitFor();
    await user.chat('.changed button', 'Review').click();
    for (const name of ['doomed.txt', 'new-name.txt']) await user.find('.multiDiffEntry .header', name).first().waitFor();
    await user.screenshot('review');
    await user.command('workbench.action.closeAllEditors');
    for (const [name, action] of [['new-name.txt', 'Revert File'], ['unwanted.txt', 'Keep File']]) {
      await user.change(name).hover();
      await user.change(name).getByRole('button', { name: action }).click();
      await user.change(name).waitFor({ state: 'hidden' });
    }
    await user.begin('patchpal.revertAll');
    await user.confirm('Revert');
    await user.change('doomed.txt').waitFor({ state: 'hidden' });
    assert.deepEqual([user.disk('old-name.txt'), user.disk('doomed.txt'), user.exists('new-name.txt'), user.exists('unwanted.txt')], [`${long}old\n`, 'last words\n', false, false]);
    await user.command('workbench.action.showRuntimeExtensions');
    t.diagnostic(await user.find('.runtime-extensions-editor .extension', 'PatchPal').locator('.activation-time').innerText());
  });

  scenario('an untitled file is edited with no folder open', async () => {
    await stage.openWindow('ew=true');
    await user.command('workbench.action.files.newUntitledFile');
    await user.find('.monaco-editor.focused').waitFor();
    await user.type('draft');
    await user.script(edit('untitled:Untitled-1', 'draft', 'final'));
    await user.press('Control+Alt+k');
    await user.enter('Quick edit', 'finish it');
    await user.toast('Untitled-1').getByRole('link', { name: 'Allow', exact: true }).click();
    await eventually(() => user.host(({ vscode }) => vscode.workspace.textDocuments.some((document) => document.isUntitled && document.getText() === 'final')));
  });

  scenario("several folders work, and the workspace's settings wait for trust", async () => {
    const settings = { 'patchpal.reasoningEffort': 'high', 'patchpal.mode': 'yolo' };
    write(stage.temp, {
      'one/a.txt': 'a\n',
      'two/b.txt': 'old\n',
      'both.code-workspace': JSON.stringify({ folders: [{ path: 'one' }, { path: 'two' }], settings }),
    });
    await user.host(({ vscode }) => vscode.workspace.getConfiguration().update('security.workspace.trust.enabled', true, true));
    // On a first opening, code-server's extension host often never hears of the folders.
    await eventually(async () => {
      await stage.openWindow(`workspace=${join(stage.temp, 'both.code-workspace')}`);
      return user.host(({ vscode }) => vscode.workspace.workspaceFolders?.length === 2);
    });
    assert.equal(await user.host(({ vscode }) => vscode.workspace.isTrusted), false);
    const turn = user.turn(edit(join(stage.temp, 'two/b.txt'), 'old', 'new'), call('run_shell', { command: 'ls' }));
    await user.answer('ls', 'Deny');
    await turn;
    assert.equal(fs.readFileSync(join(stage.temp, 'two/b.txt'), 'utf8'), 'new\n');
    assert.doesNotMatch((await user.requests()).at(-1).body, /"high"/);

    await user.command('workbench.trust.manage');
    await user.find('.workspace-trust-editor').getByRole('button', { name: /^Trust/ }).click();
    await eventually(() => user.host(({ vscode }) => vscode.workspace.getConfiguration().get('patchpal.reasoningEffort') === 'high'));
    await user.turn();
    assert.match((await user.requests()).at(-1).body, /"high"/);
    assert.equal((await status()).mode, 'ask');
  });
};
