import { basename, dirname } from 'node:path';
import * as vscode from 'vscode';
import type { Diffs } from './diffs';
import { asRange } from './documents';
import { register } from './messages';
import type { Hunks } from './protocol';
import type { Server } from './server';

/** How much of a hunk's old text its hover shows, in characters. */
const maxHover = 4000;

/** Draws the agent's changes that the user has not yet kept or reverted, and lists their files. */
export function showHunks(server: Server, diffs: Diffs): vscode.Disposable {
  const files = new Map<string, Hunks>();
  const changed = new vscode.EventEmitter<void>();
  const color = (id: string) => new vscode.ThemeColor(id);
  const decoration = (ruler: string, look: vscode.DecorationRenderOptions) => vscode.window.createTextEditorDecorationType({
    ...look, isWholeLine: true, overviewRulerColor: color(`editorOverviewRuler.${ruler}`), overviewRulerLane: vscode.OverviewRulerLane.Left,
  });
  const added = decoration('addedForeground', { backgroundColor: color('diffEditor.insertedLineBackground') });
  const removed = decoration('deletedForeground', { borderStyle: 'dashed', borderWidth: '1px 0 0 0', borderColor: color('editorGutter.deletedBackground') });

  function decorate(editor: vscode.TextEditor): void {
    const hunks = files.get(editor.document.uri.toString())?.hunks ?? [];
    const options = (isRemoval: boolean) => hunks.filter(({ range }) => asRange(range).isEmpty === isRemoval).map(({ range: { start, end }, old }) => {
      // An indented block has no fence for the text to break out of.
      const block = old.slice(0, maxHover).trimEnd().replace(/^/gm, '    ');
      return {
        range: new vscode.Range(start.line, 0, Math.max(start.line, end.line - 1), Number.MAX_SAFE_INTEGER),
        hoverMessage: old ? new vscode.MarkdownString(`Before PatchPal's change:\n\n${block}`) : undefined,
      };
    });
    editor.setDecorations(added, options(false));
    editor.setDecorations(removed, options(true));
  }

  function redraw(): void {
    vscode.window.visibleTextEditors.forEach(decorate);
    void vscode.commands.executeCommand('setContext', 'patchpal.hasChanges', files.size > 0);
    changed.fire();
  }

  function provideCodeLenses(document: vscode.TextDocument): vscode.CodeLens[] {
    const file = files.get(document.uri.toString());
    return file?.hunks.flatMap(({ id, range }) => {
      const line = document.validateRange(new vscode.Range(range.start.line, 0, range.start.line, 0));
      return [
        new vscode.CodeLens(line, { title: 'Keep', command: 'patchpal.keepHunk', arguments: [{ uri: file.uri, id }] }),
        new vscode.CodeLens(line, { title: 'Revert', command: 'patchpal.revertHunk', arguments: [{ uri: file.uri, id }] }),
        new vscode.CodeLens(line, { title: 'Compare', command: 'patchpal.compareFile', arguments: [document.uri.toString()] }),
      ];
    }) ?? [];
  }

  function getTreeItem(key: string): vscode.TreeItem {
    const { name = '', hunks = [] } = files.get(key) ?? {};
    const uri = vscode.Uri.parse(key);
    const line = hunks[0]?.range.start.line ?? 0;
    const folder = dirname(name) === '.' ? '' : `${dirname(name)} · `;
    return {
      id: key,
      label: basename(name),
      resourceUri: uri,
      description: `${folder}${hunks.length} ${hunks.length === 1 ? 'change' : 'changes'}`,
      command: { title: 'Open', command: 'vscode.open', arguments: [uri, { selection: new vscode.Range(line, 0, line, 0) }] },
    };
  }

  async function compareFile(key: string): Promise<void> {
    const document = await vscode.workspace.openTextDocument(vscode.Uri.parse(key));
    let text = document.getText();
    for (const { range, old } of files.get(key)?.hunks.toReversed() ?? []) {
      text = text.slice(0, document.offsetAt(asRange(range).start)) + old + text.slice(document.offsetAt(asRange(range).end));
    }
    await vscode.commands.executeCommand('vscode.diff', diffs.document(key, text), document.uri, `${basename(document.fileName)} (PatchPal's changes)`);
  }

  return vscode.Disposable.from(
    added,
    removed,
    server.onConnecting((client) => client.onNotification('patchpal/hunks', (file: Hunks) => {
      const key = vscode.Uri.parse(file.uri).toString();
      if (file.hunks.length > 0) files.set(key, file);
      else files.delete(key);
      redraw();
    })),
    server.onStopped(() => {
      files.clear();
      redraw();
    }),
    vscode.window.onDidChangeVisibleTextEditors((editors) => editors.forEach(decorate)),
    vscode.languages.registerCodeLensProvider([{ scheme: 'file' }, { scheme: 'untitled' }], { provideCodeLenses, onDidChangeCodeLenses: changed.event }),
    vscode.window.registerTreeDataProvider<string>('patchpal.changes', { getTreeItem, getChildren: () => [...files.keys()].sort(), onDidChangeTreeData: changed.event }),
    register({
      compareFile,
      keepAll: () => server.command('keepHunk'),
      revertAll: async () => {
        const question = `Revert PatchPal's changes to ${files.size} ${files.size === 1 ? 'file' : 'files'}?`;
        if (await vscode.window.showWarningMessage(question, { modal: true }, 'Revert')) await server.command('revertHunk');
      },
      keepFile: (uri: string) => server.command('keepHunk', { uri }),
      revertFile: (uri: string) => server.command('revertHunk', { uri }),
    }),
  );
}
