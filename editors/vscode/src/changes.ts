import * as vscode from 'vscode';
import { oncePerClick, register } from './messages';
import { changeMarks, describeOrigin, plural, splitPath, type ChangedFile } from './protocol';
import type { Server } from './server';

/** A document of this scheme is a file without its pending changes. With the query "absent" it is empty. */
const beforeScheme = 'patchpal-before';
/** A row of the view has this scheme, so that its mark does not show in the explorer too. */
const rowScheme = 'patchpal-change';

/** The server and VS Code spell a URI differently. */
export const keyOf = (uri: string | vscode.Uri) => (typeof uri === 'string' ? vscode.Uri.parse(uri) : uri).toString();

const before = (key: string) => vscode.Uri.from({ scheme: beforeScheme, path: vscode.Uri.parse(key).path.replace(/^\/*/, '/'), fragment: key });

const lineCounts = (added: number, removed: number) => [added && `+${added}`, removed && `−${removed}`].filter(Boolean).join(' ');

/** The Changes view: the files that have pending changes, to compare, keep or revert. */
export function showChanges(server: Server): vscode.Disposable {
  let files = new Map<string, ChangedFile>();
  const listChanged = new vscode.EventEmitter<void>();
  const textChanged = new vscode.EventEmitter<vscode.Uri>();
  const view = vscode.window.createTreeView<string>('patchpal.changes', {
    treeDataProvider: { getTreeItem, getChildren: () => [...files.keys()], onDidChangeTreeData: listChanged.event },
  });

  function take(list: ChangedFile[]): void {
    files = new Map(list.map((file) => [keyOf(file.uri), file]));
    const sum = (side: 'added' | 'removed') => list.reduce((lines, file) => lines + file[side], 0);
    view.description = `${plural(list.length, 'file')} ${lineCounts(sum('added'), sum('removed'))}`;
    // A remote window knows a file by its path, and a local one by its fsPath.
    const paths = list.map(({ uri }) => vscode.Uri.parse(uri)).flatMap(({ path, fsPath }) => [path, fsPath]);
    void vscode.commands.executeCommand('setContext', 'patchpal.changedPaths', paths);
    void vscode.commands.executeCommand('setContext', 'patchpal.hasChanges', list.length > 0);
    listChanged.fire();
    for (const { uri } of vscode.workspace.textDocuments) if (uri.scheme === beforeScheme) textChanged.fire(uri);
  }

  function getTreeItem(key: string): vscode.TreeItem {
    const file = files.get(key);
    if (!file) return { id: key, label: '' }; // the view is about to be drawn again
    const { name, kind, from, added, removed, binary } = file;
    const counts = binary ? 'binary' : lineCounts(added, removed);
    return {
      id: key,
      label: splitPath(name)[1],
      resourceUri: before(key).with({ scheme: rowScheme, query: kind }),
      description: [counts, describeOrigin(file)].filter(Boolean).join(' · '),
      tooltip: `${name}${from ? `, from ${from}` : ''}`,
      command: { title: 'Compare', command: 'patchpal.compareFile', arguments: [key] },
    };
  }

  function provideFileDecoration({ scheme, query }: vscode.Uri): vscode.FileDecoration | undefined {
    if (scheme !== rowScheme) return undefined;
    const { letter, word } = changeMarks[query as ChangedFile['kind']];
    return new vscode.FileDecoration(letter, word);
  }

  async function provideTextDocumentContent({ query, fragment: uri }: vscode.Uri): Promise<string> {
    if (query === 'absent') return '';
    const [file] = (await server.command<{ files: { before: string }[] }>('changes', { uri })).files;
    // With nothing pending any more, both sides of a comparison that is still open are the same.
    return file?.before ?? vscode.workspace.openTextDocument(vscode.Uri.parse(uri)).then((document) => document.getText(), () => '');
  }

  async function compareFile(uri: string | vscode.Uri): Promise<unknown> {
    const key = keyOf(uri);
    const file = files.get(key);
    if (!file || file.binary) {
      const missing = () => vscode.window.setStatusBarMessage('PatchPal: that file is gone, and there is nothing to compare', 5000);
      return vscode.workspace.fs.stat(vscode.Uri.parse(key)).then(() => vscode.commands.executeCommand('vscode.open', vscode.Uri.parse(key)), missing);
    }
    const after = file.kind === 'delete' ? before(key).with({ query: 'absent' }) : vscode.Uri.parse(key);
    return vscode.commands.executeCommand('vscode.diff', before(key), after, `${splitPath(file.name)[1]} (${changeMarks[file.kind].word.toLowerCase()} by PatchPal)`);
  }

  function reviewChanges(): unknown {
    const sides = [...files].filter(([, { binary }]) => !binary).map(([key, { kind }]) => {
      const uri = vscode.Uri.parse(key);
      return [uri, kind === 'create' ? undefined : before(key), kind === 'delete' ? undefined : uri];
    });
    if (sides.length === 0) return vscode.window.setStatusBarMessage('PatchPal: no change to a text is pending', 5000);
    return vscode.commands.executeCommand('vscode.changes', "PatchPal's changes", sides);
  }

  async function revertAll(): Promise<void> {
    const question = `Revert PatchPal's changes to ${plural(files.size, 'file')}?`;
    if (await vscode.window.showWarningMessage(question, { modal: true, detail: '"PatchPal: Redo" brings them back.' }, 'Revert')) await server.command('revertHunk');
  }

  /** The view passes its row, an editor's title bar a URI, and the palette nothing. */
  const onFile = (command: string) => oncePerClick(async (target: string | vscode.Uri | undefined = vscode.window.activeTextEditor?.document.uri) => {
    if (!target) return;
    await server.command(command, { uri: typeof target !== 'string' && target.scheme === beforeScheme ? target.fragment : keyOf(target) });
  });

  return vscode.Disposable.from(
    view,
    server.onConnecting((client) => client.onNotification('patchpal/changes', (list: { files: ChangedFile[] }) => take(list.files))),
    server.onStopped(() => take([])),
    vscode.window.registerFileDecorationProvider({ provideFileDecoration }),
    vscode.workspace.registerTextDocumentContentProvider(beforeScheme, { provideTextDocumentContent, onDidChange: textChanged.event }),
    register({
      compareFile, reviewChanges, revertAll,
      keepAll: () => server.command('keepHunk'),
      keepFile: onFile('keepHunk'),
      revertFile: onFile('revertHunk'),
    }),
  );
}
