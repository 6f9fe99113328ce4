import assert from 'node:assert/strict';
import { eventually } from '../stage.mjs';
import { call, edit, scenario, user } from '../user.mjs';

/** A language server that reports on each text after a delay: an error for each line with "bad". */
const checker = (name, delay) => user.host(({ vscode, cleanup }, name, delay) => {
  const problems = vscode.languages.createDiagnosticCollection(name);
  function check(document) {
    const lines = document.getText().split('\n');
    const found = lines.flatMap((text, i) => (text.includes('bad') ? [new vscode.Diagnostic(new vscode.Range(i, 0, i, 1), `${name} dislikes ${text}`)] : []));
    const timer = setTimeout(() => problems.set(document.uri, found), delay);
    cleanup.push({ dispose: () => clearTimeout(timer) });
  }
  cleanup.push(problems, vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => contentChanges.length > 0 && check(document)));
  check(vscode.window.activeTextEditor.document);
}, name, delay);

const reported = (count) => eventually(() => user.host(({ vscode }, count) =>
  vscode.languages.getDiagnostics(vscode.window.activeTextEditor.document.uri).length === count, count));

const symbols = (name) => user.host(async ({ vscode, uri }, name) =>
  ((await vscode.commands.executeCommand('vscode.executeDocumentSymbolProvider', uri(name))) ?? []).map((symbol) => symbol.name), name);

export default () => {
  scenario("the model hears of the error that its edit brought, and not of a slow server's old one", async () => {
    user.files({ 'checked.chk': 'bad one\nfine\n' });
    await user.open('checked.chk');
    await checker('quick', 0);
    await user.host(({ vscode, uri, problems }) => problems.set(uri('checked.chk'), [new vscode.Diagnostic(new vscode.Range(0, 0, 0, 1), 'slow dislikes bad one')]));
    await reported(2);
    await user.turn(edit('checked.chk', 'bad one', 'bad two'), call('diagnostics', { path: 'checked.chk' }));
    const told = JSON.stringify(JSON.parse((await user.requests()).at(-1).body).messages.filter(({ role }) => role === 'tool'));
    assert.match(told, /error: quick dislikes bad two/);
    assert.match(told, /slow dislikes bad one \(from before the last edit/);
    assert.doesNotMatch(told, /error: slow/);
  });

  scenario('a late report on the edit before the last does not pass as fresh', async () => {
    user.files({ 'late.chk': 'first\n' });
    await user.open('late.chk');
    await checker('slow', 1000);
    // VS Code announces a report a moment later, and this one must not pass for an answer to the typing.
    await user.host(({ vscode, uri, problems, cleanup }) => new Promise((resolve) => {
      cleanup.push(vscode.languages.onDidChangeDiagnostics(({ uris }) => uris.some(({ path }) => path.endsWith('late.chk')) && resolve()));
      problems.set(uri('late.chk'), [new vscode.Diagnostic(new vscode.Range(0, 0, 0, 1), 'a hint', 3)]);
    }));
    await user.type('bad ');
    await user.shows('late.chk', 'bad first\n');
    await user.turn(edit('late.chk', 'bad first', 'good'));
    assert.doesNotMatch(await user.told(), /dislikes/);
  });

  scenario('the outline shows where no other provider has one', async () => {
    user.files({ 'shapes.py': 'class Circle:\n    def area(self):\n        return 1\n' });
    await user.open('shapes.py');
    await user.command('outline.focus');
    await user.find('.outline-pane .monaco-list-row', 'area').waitFor();

    await user.host(({ vscode, cleanup }) => void cleanup.push(vscode.languages.registerDocumentSymbolProvider('python', {
      provideDocumentSymbols: () => [new vscode.DocumentSymbol('Theirs', '', 4, new vscode.Range(0, 0, 1, 0), new vscode.Range(0, 0, 0, 1))],
    })));
    await user.find('.outline-pane .monaco-list-row', 'Theirs').waitFor();
    await user.find('.outline-pane .monaco-list-row', 'area').waitFor({ state: 'hidden' });
    assert.deepEqual(await symbols('shapes.py'), ['Theirs']);
    await user.set('patchpal.outline', 'always');
    await eventually(async () => (await symbols('shapes.py')).length === 2);
  });
};
