import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { eventually } from '../stage.mjs';
import { call, deletion, edit, say, scenario, stage, user } from '../user.mjs';

/** A formatter that would be noticed, run on save. */
async function formatOnSave() {
  await user.set('editor.formatOnSave', true);
  await user.set('files.trimTrailingWhitespace', true);
  await user.host(({ vscode, cleanup }) => void cleanup.push(vscode.languages.registerDocumentFormattingEditProvider('plaintext', {
    provideDocumentFormattingEdits: () => [vscode.TextEdit.insert(new vscode.Position(0, 0), 'FORMATTED\n')],
  })));
}

/**
 * Types at the worst moment: when the extension has checked the text and is building its edit with
 * this method. The typing reaches the window first, and the extension has yet to hear of it.
 */
const typeAfterCheck = (method, text) => user.host(({ vscode, cleanup }, method, text) => {
  const { prototype } = vscode.WorkspaceEdit;
  const real = prototype[method];
  const restore = () => (prototype[method] = real);
  cleanup.push({ dispose: restore });
  prototype[method] = function (...args) {
    restore();
    vscode.commands.executeCommand('type', { text });
    return real.apply(this, args);
  };
}, method, text);

/** Another extension's save hook, which no setting gives away. */
const stampOnSave = () => user.host(({ vscode, cleanup }) => void cleanup.push(vscode.workspace.onWillSaveTextDocument((event) => {
  event.waitUntil(Promise.resolve([vscode.TextEdit.insert(new vscode.Position(0, 0), 'FORMATTED\n')]));
})));

export default () => {
  scenario('only the bytes of an edit change, in open and closed files', async () => {
    const files = {
      crlf: 'a\r\nold\r\nc\r\n',
      mixed: 'a\r\nold\nc\r\nd\n',
      bom: '\uFEFFa\nold\n',
      unended: 'a\nold',
      astral: 'é😀 old 😀\n',
    };
    for (const where of ['open', 'closed']) {
      for (const [kind, text] of Object.entries(files)) {
        const name = `${kind}-${where}.txt`;
        user.files({ [name]: text });
        if (where === 'open') await user.open(name);
        await user.turn(edit(name, 'old', 'new'));
        assert.equal(user.disk(name), text.replace('old', 'new'), name);
        await eventually(async () => (await user.text(name)).includes('new') && !(await user.isDirty(name)));
      }
    }
    fs.writeFileSync(join(stage.project, 'latin.txt'), 'old\n\xfc\n', 'latin1');
    await user.open('latin.txt');
    await user.turn(edit('latin.txt', 'old', 'new'));
    assert.equal(fs.readFileSync(join(stage.project, 'latin.txt'), 'latin1'), 'new\n\xfc\n');
  });

  scenario('a new or empty file gets the line endings that were sent', async () => {
    await user.set('files.eol', '\r\n');
    user.files({ 'empty.txt': '' });
    await user.open('empty.txt');
    const files = { 'a b/#1/50%/lf é.txt': 'a\nb\n', 'new-crlf.txt': 'a\r\nb\r\n', 'new-unended.txt': 'a\nb', 'empty.txt': 'a\nb\n' };
    await user.turn(...Object.entries(files).map(([path, content]) => call('write_file', { path, content })));
    for (const [name, text] of Object.entries(files)) assert.equal(user.disk(name), text, name);
  });

  scenario('a file that appears as it is being created is not overwritten', async () => {
    // The extension looks for the file when the edit has come.
    await user.host(({ uri, cleanup, files }) => {
      const { readFile } = files;
      cleanup.push({ dispose: () => (files.readFile = readFile) });
      files.readFile = async (path, ...rest) => {
        if (path === uri('appears.txt').fsPath) await files.writeFile(path, 'mine\n');
        return readFile(path, ...rest);
      };
    });
    await user.turn(call('write_file', { path: 'appears.txt', content: 'theirs\n' }));
    assert.equal(user.disk('appears.txt'), 'mine\n');
    assert.match(await user.told(), /^Error/i);
  });

  scenario('typing in the instant before an edit, in a buffer just opened, is kept', async () => {
    user.files({ 'instant.txt': 'one\ntwo\nthree\nfour\n' });
    await user.open('instant.txt');
    await typeAfterCheck('set', 'typed\n');
    await user.turn(edit('instant.txt', 'four', '4'));
    assert.equal(await user.text('instant.txt'), 'typed\none\ntwo\nthree\n4\n');
    assert.doesNotMatch(user.disk('instant.txt'), /typed/);
  });

  scenario('an edit for an older text is refused, and comes again', async () => {
    user.files({ 'stale.txt': 'one\ntwo\nthree\nfour\n' });
    await user.open('stale.txt');
    // The extension reads the file when the edit has come, and before it checks the buffer.
    await user.host(({ vscode, uri, cleanup, files }) => {
      const { readFile } = files;
      const restore = () => (files.readFile = readFile);
      globalThis.states = [];
      cleanup.push({ dispose: restore }, vscode.workspace.onDidChangeTextDocument(({ document }) => globalThis.states.push(document.getText())));
      files.readFile = async (path, ...rest) => {
        if (path === uri('stale.txt').fsPath) {
          restore();
          const typing = new vscode.WorkspaceEdit();
          typing.insert(uri('stale.txt'), new vscode.Position(0, 0), 'typed\n');
          await vscode.workspace.applyEdit(typing);
        }
        return readFile(path, ...rest);
      };
    });
    await user.turn(edit('stale.txt', 'four', '4'));
    const states = await user.host(() => [...new Set(globalThis.states)].filter((text) => text.startsWith('typed')));
    assert.deepEqual(states, ['typed\none\ntwo\nthree\nfour\n', 'typed\none\ntwo\nthree\n4\n']);
  });

  scenario('no keystroke is lost or misplaced among many edits', async () => {
    const items = Array.from({ length: 8 }, (_, i) => `item ${i} old\n`);
    user.files({ 'race.txt': `\n\n\n${items.join('')}` });
    await user.open('race.txt');
    let [typed, over] = ['', false];
    const turn = user.turn(...items.map((item) => edit('race.txt', item, item.replace('old', 'new')))).finally(() => (over = true));
    for (let i = 0; !over; i++) {
      const key = 'abc\n'[i % 4]; // a new line moves every range
      await user.type(key, 80);
      typed += key;
    }
    await turn;
    // An edit may give up under such typing, and then says so.
    const results = JSON.parse((await user.requests()).at(-1).body).messages.filter(({ role }) => role === 'tool');
    const landed = items.map((item, i) => (/^Error/i.test(results[i].content) ? item : item.replace('old', 'new')));
    assert.notDeepEqual(landed, items);
    await user.shows('race.txt', `${typed}\n\n\n${landed.join('')}`);
  });

  scenario('a deleted buffer comes back with its unsaved text', async () => {
    user.files({ 'doomed.txt': 'saved\n' });
    await user.open('doomed.txt');
    await user.type('unsaved ');
    await user.shows('doomed.txt', 'unsaved saved\n');
    await user.script(call('read_file', { path: 'doomed.txt' }), deletion('doomed.txt'), say('Gone.'));
    await user.send('delete it');
    await user.find('.monaco-diff-editor .view-line', /unsaved.saved/).first().waitFor();
    await user.chat('.request button', /^Allow$/).click();
    await user.chat('.markdown', 'Gone').waitFor();
    assert.ok(!user.exists('doomed.txt'), await user.told());
    await user.idle();
    await user.command('patchpal.undo');
    assert.equal(user.disk('doomed.txt'), 'unsaved saved\n');
  });

  scenario('a file is moved and moved back while it is open', async () => {
    user.files({ 'here.txt': 'a\nb\n' });
    await user.open('here.txt');
    await user.turn(call('apply_patch', { patch_content: '*** Begin Patch\n*** Update File: here.txt\n*** Move to: far/there.txt\n@@\n-a\n+A\n*** End Patch\n' }));
    assert.deepEqual([user.exists('here.txt'), user.disk('far/there.txt')], [false, 'A\nb\n']);
    await user.command('patchpal.undo');
    assert.deepEqual([user.disk('here.txt'), user.exists('far/there.txt')], ['a\nb\n', false]);
    await user.turn(call('diagnostics', { path: 'here.txt' }));
    assert.doesNotMatch(await user.told(), /Checked by a language server/);
  });

  scenario('typing in the instant before a deletion stops it', async () => {
    user.files({ 'spared.txt': 'saved\n' });
    await user.open('spared.txt');
    await user.type('mine ');
    await user.shows('spared.txt', 'mine saved\n');
    await typeAfterCheck('deleteFile', 'typed ');
    await user.script(call('read_file', { path: 'spared.txt' }), deletion('spared.txt'), say('Tried.'));
    await user.command('patchpal.run', { prompt: 'delete it', mode: 'yolo', wait: true });
    assert.ok(user.exists('spared.txt'));
    assert.equal(await user.text('spared.txt'), 'mine typed saved\n');
  });

  for (const [what, hook] of [['format-on-save', formatOnSave], ["another extension's save hook", stampOnSave]]) {
    scenario(`${what} touches no edit, wherever its file is`, async () => {
      await hook();
      const names = ['closed', 'behind', 'front'].map((name) => `${hook.name}-${name}.txt`);
      user.files(Object.fromEntries(names.map((name) => [name, 'a \nold\nlast\n'])));
      await user.open(names[1]);
      await user.open(names[2]);
      await user.turn(...names.flatMap((name) => [edit(name, 'old', 'new'), edit(name, 'last', 'end')]));
      for (const name of names) {
        assert.equal(user.disk(name), 'a \nnew\nend\n', name);
        await user.shows(name, 'a \nnew\nend\n');
        assert.ok(!(await user.isDirty(name)), name);
      }
      await user.type('x');
      await user.press('Control+s');
      await eventually(() => user.disk(names[2]).startsWith('FORMATTED'));
    });
  }

  scenario("a file that VS Code's settings make read-only is left alone", async () => {
    const names = ['locked/open.txt', 'locked/closed.txt', 'locked/free.txt'];
    user.files({ ...Object.fromEntries(names.map((name) => [name, 'old\n'])), 'locked/mixed.txt': 'a\r\nold\n' });
    await user.set('files.readonlyInclude', { 'locked/**': true });
    await user.set('files.readonlyExclude', { '**/free.txt': true });
    await user.open(names[0]);
    await user.turn(...names.toReversed().map((name) => edit(name, 'old', 'new')));
    assert.match(await user.told(), /read-only/);
    assert.deepEqual(names.map(user.disk), ['old\n', 'old\n', 'new\n']);
    // These two never go through a buffer.
    await user.turn(edit('locked/mixed.txt', 'old', 'new'), call('write_file', { path: 'locked/crlf.txt', content: 'a\r\n' }));
    assert.match(await user.told(), /read-only/);
    assert.deepEqual([user.disk('locked/mixed.txt'), user.exists('locked/crlf.txt')], ['a\r\nold\n', false]);
  });

  scenario("a tab behind the active one takes an edit, and VS Code's own undo takes that back", async () => {
    const text = 'old\nkept\nold\n';
    user.files({ 'rear.txt': text, 'fore.txt': '' });
    await user.open('rear.txt');
    await user.open('fore.txt');
    let [typed, over] = ['', false];
    const turn = user.turn(call('edit_file', { path: 'rear.txt', old_string: 'old', new_string: 'new', expected_replacements: 2 })).finally(() => (over = true));
    for (; !over; typed += 'x') await user.type('x', 10);
    await turn;
    assert.deepEqual([user.disk('rear.txt'), await user.isDirty('rear.txt'), user.disk('fore.txt')], ['new\nkept\nnew\n', false, '']);
    await user.shows('rear.txt', 'new\nkept\nnew\n');
    assert.equal(await user.host(({ vscode }) => vscode.window.tabGroups.all.length), 1);
    await user.shows('fore.txt', typed);
    await user.open('rear.txt');
    await user.press('Control+z');
    await user.shows('rear.txt', text);
  });

  scenario("VS Code's own undo takes back an edit that the server wrote", async () => {
    user.files({ 'shut.txt': 'a\nold\n' });
    await user.turn(edit('shut.txt', 'old', 'new'));
    await user.open('shut.txt');
    await user.shows('shut.txt', 'a\nnew\n');
    await user.press('Control+z');
    await user.shows('shut.txt', 'a\nold\n');
  });

  scenario('unsaved work behind the active editor is saved with consent, and typing stays where it is', async () => {
    user.files({ 'behind.txt': 'a \n', 'front.txt': '' });
    await user.open('behind.txt');
    await user.type('mine ');
    await user.open('front.txt');
    await user.script(call('run_shell', { command: 'cat behind.txt' }), say('Seen.'));
    await user.command('patchpal.run', 'look');
    await user.chat('.request', 'Save your unsaved changes in behind.txt').waitFor();
    await user.command('patchpal.answer', 'Save');
    let typed = '';
    while ((await user.requests()).length < 2) {
      await user.type('x');
      await user.shows('front.txt', (typed += 'x')); // a browser serves keys first, so a flood of them could starve the save
    }
    await user.idle();
    assert.match(await user.told(), /^mine a /m);
    assert.equal(user.disk('behind.txt'), 'mine a \n');
    await user.type('y');
    await user.shows('front.txt', `${typed}y`);
    assert.equal(user.disk('front.txt'), '');
    assert.equal(await user.host(({ vscode }) => vscode.window.tabGroups.all.length), 1);
  });

  scenario('what a command wrote is reloaded, and can be edited', async () => {
    user.files({ 'written.txt': 'first\n' });
    await user.open('written.txt');
    await user.script(call('run_shell', { command: 'echo second >> written.txt' }), edit('written.txt', 'first', '1'), say('Done.'));
    await user.command('patchpal.run', { prompt: 'go', mode: 'yolo', wait: true });
    assert.equal(user.disk('written.txt'), '1\nsecond\n');
    await user.shows('written.txt', '1\nsecond\n');
  });
};
