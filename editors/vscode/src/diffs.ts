import * as vscode from 'vscode';
import { tabs } from './documents';

const scheme = 'patchpal-diff';

/** Texts that exist only to be compared, in VS Code's diff editor. */
export class Diffs {
  private readonly texts = new Map<string, string>();
  private count = 0;

  constructor(subscriptions: vscode.Disposable[]) {
    vscode.workspace.onDidCloseTextDocument(({ uri }) => uri.scheme === scheme && !this.isShown(uri) && this.texts.delete(uri.query), null, subscriptions);
    subscriptions.push(vscode.workspace.registerTextDocumentContentProvider(scheme, { provideTextDocumentContent: (uri) => this.texts.get(uri.query) ?? '' }));
  }

  /** A read-only document with a file's name, and so its language. */
  document(file: string, text: string): vscode.Uri {
    const query = String(++this.count);
    this.texts.set(query, text);
    return vscode.Uri.from({ scheme, path: vscode.Uri.parse(file).path.replace(/^\/*/, '/'), query });
  }

  /** Opens a proposal beside the user's editor, which keeps the focus and the keys. */
  async propose(before: vscode.Uri, after: vscode.Uri, title: string): Promise<void> {
    const free = vscode.window.tabGroups.activeTabGroup.tabs.length === 0;
    const viewColumn = free ? vscode.ViewColumn.Active : (this.proposals()[0]?.group.viewColumn ?? vscode.ViewColumn.Beside);
    await vscode.commands.executeCommand('vscode.diff', before, after, title, { viewColumn, preserveFocus: true, preview: true });
  }

  async closeProposals(): Promise<void> {
    const open = this.proposals();
    if (open.length > 0) await vscode.window.tabGroups.close(open, !open.some((tab) => tab.group.isActive));
  }

  private proposals(): vscode.Tab[] {
    return tabs().filter(({ input }) => input instanceof vscode.TabInputTextDiff && input.modified.scheme === scheme);
  }

  private isShown(uri: vscode.Uri): boolean {
    return tabs().some(({ input }) => input instanceof vscode.TabInputTextDiff && [input.original, input.modified].some((side) => side.toString() === uri.toString()));
  }
}
