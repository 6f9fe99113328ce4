import * as vscode from 'vscode';
import { savesOnFocusChange, tabs } from './documents';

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

  /** Whether a proposal may open by itself: the editor area is not split, and opening it would not make auto-save write. */
  hasRoom(): boolean {
    return this.usersColumns().length < 2 && !savesOnFocusChange();
  }

  /** Opens a proposal in a group of its own. The user's editor keeps the focus and the keys. */
  async propose(before: vscode.Uri, after: vscode.Uri, title: string): Promise<void> {
    const columns = this.usersColumns();
    // VS Code activates a group that is named by its number, so that is only for a diff that the user asked for.
    const free = columns.length > 1 ? Math.max(...columns) + 1 : vscode.ViewColumn.Beside;
    const isEmpty = vscode.window.tabGroups.activeTabGroup.tabs.length === 0;
    const viewColumn = isEmpty ? vscode.ViewColumn.Active : (this.proposals()[0]?.group.viewColumn ?? free);
    await vscode.commands.executeCommand('vscode.diff', before, after, title, { viewColumn, preserveFocus: true, preview: true });
  }

  async closeProposals(): Promise<void> {
    const open = this.proposals();
    if (open.length > 0) await vscode.window.tabGroups.close(open, !open.some((tab) => tab.group.isActive));
  }

  private proposals(): vscode.Tab[] {
    return tabs().filter(({ input }) => input instanceof vscode.TabInputTextDiff && input.modified.scheme === scheme);
  }

  private usersColumns(): vscode.ViewColumn[] {
    const ours = this.proposals();
    return [...new Set(tabs().filter((tab) => !ours.includes(tab)).map(({ group }) => group.viewColumn))];
  }

  private isShown(uri: vscode.Uri): boolean {
    return tabs().some(({ input }) => input instanceof vscode.TabInputTextDiff && [input.original, input.modified].some((side) => side.toString() === uri.toString()));
  }
}
