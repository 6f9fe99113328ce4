import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import * as vscode from 'vscode';
import type { Conversation } from './conversation';
import type { Dialogs } from './dialogs';
import { complain } from './messages';
import { chatCommands, chatPickers, type Completion, type FromChat, type Image, type Prompt, type ToChat } from './protocol';
import type { Server } from './server';

/** Where the user is, as patchpal.run takes it. */
export function whereabouts(): Pick<Prompt, 'uri' | 'range'> {
  const editor = vscode.window.activeTextEditor;
  if (!editor || !['file', 'untitled'].includes(editor.document.uri.scheme)) return {};
  return { uri: editor.document.uri.toString(), range: { start: editor.selection.start, end: editor.selection.end } };
}

/** The extension's side of the chat view. */
export class Chat implements vscode.WebviewViewProvider {
  private view?: vscode.WebviewView;
  private ready = false;
  private editorLabel = '';
  private readonly shown = new vscode.EventEmitter<void>();
  readonly onVisible = this.shown.event;

  constructor(
    private readonly root: vscode.Uri,
    private readonly server: Server,
    private readonly conversation: Conversation,
    private readonly dialogs: Dialogs,
  ) {
    // The view draws a dialog from its own message, which leaves out the files' texts.
    conversation.onEvents((events) => this.post({ type: 'events', events: events.filter(({ type }) => type !== 'dialog') }));
    dialogs.onChange(() => this.postQuestion());
  }

  get visible(): boolean {
    return this.view?.visible ?? false;
  }

  async reveal(preserveFocus: boolean): Promise<void> {
    if (preserveFocus && this.visible) return;
    await vscode.commands.executeCommand('patchpal.chat.focus', { preserveFocus });
    if (!preserveFocus) this.post({ type: 'focus' });
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    const { webview } = (this.view = view);
    const out = vscode.Uri.joinPath(this.root, 'out', 'chat');
    const address = (name: string) => webview.asWebviewUri(vscode.Uri.joinPath(out, name)).toString();
    const nonce = randomUUID();
    webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [out] };
    webview.html = `<!DOCTYPE html><html lang="en"><head><meta charset="utf-8">
      <meta http-equiv="Content-Security-Policy" content="default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; font-src data:; style-src ${webview.cspSource}; script-src 'nonce-${nonce}'">
      <link rel="stylesheet" href="${address('main.css')}"></head><body><script nonce="${nonce}" src="${address('main.js')}"></script></body></html>`;
    const subscriptions = vscode.Disposable.from(
      webview.onDidReceiveMessage((message: FromChat) => this.receive(message).catch(complain)),
      view.onDidChangeVisibility(() => view.visible && this.shown.fire()),
      vscode.window.onDidChangeActiveTextEditor(() => this.postEditor()),
      vscode.window.onDidChangeTextEditorSelection(() => this.postEditor()),
    );
    this.shown.fire();
    view.onDidDispose(() => {
      subscriptions.dispose();
      [this.view, this.ready] = [undefined, false];
    });
  }

  private post(message: ToChat): void {
    if (this.ready) void this.view?.webview.postMessage(message);
  }

  private postQuestion(): void {
    const { question } = this.dialogs;
    if (this.view) this.view.badge = { value: question ? question.others + 1 : 0, tooltip: question ? 'PatchPal is waiting' : '' };
    this.post({ type: 'question', question });
  }

  private postEditor(): void {
    const { uri, range } = whereabouts();
    let label = uri ? basename(vscode.Uri.parse(uri).path) : '';
    if (range && !vscode.window.activeTextEditor?.selection.isEmpty) {
      const [first, last] = [range.start.line + 1, range.end.line + (range.end.character > 0 ? 1 : 0)];
      label += first < last ? `:${first}-${last}` : `:${first}`;
    }
    if (label !== this.editorLabel) this.post({ type: 'editor', label });
    this.editorLabel = label;
  }

  private async receive(message: FromChat): Promise<unknown> {
    switch (message.type) {
      case 'ready':
        [this.ready, this.editorLabel] = [true, ''];
        this.post({ type: 'events', events: this.conversation.past });
        this.postQuestion();
        return this.postEditor();
      case 'send': {
        const { text, images, queue } = message;
        const { uri, range } = message.withEditor ? whereabouts() : {};
        const { freeText, elsewhere } = this.dialogs.question ?? {};
        // With a range it would be a new prompt, and not the answer to the question.
        const selected = vscode.window.activeTextEditor?.selection.isEmpty || (freeText && !elsewhere && !queue) ? undefined : range;
        return this.conversation.send({ prompt: text, images, queue, uri, range: selected }).catch((error: unknown) => {
          this.post({ type: 'unsent', text, images });
          complain(error);
        });
      }
      case 'answer':
        return this.dialogs.answer(message.id, message.choice, message.reason);
      case 'unqueue': {
        const { prompt, images } = await this.server.command<{ prompt: string; images: Image[] | null }>('unqueue', { id: message.id });
        return message.toEdit && this.post({ type: 'unsent', text: prompt, images: images ?? [] });
      }
      case 'insert':
        return insert(message.text);
      case 'open':
        return openPlace(message.path, message.line);
      case 'complete': {
        const items = await this.server.command<Completion[]>('complete', { text: message.word }).catch(() => []);
        return this.post({ type: 'completions', word: message.word, items });
      }
      case 'command':
        if (chatCommands.includes(message.name)) await vscode.commands.executeCommand(`patchpal.${message.name}`, message.argument);
        // VS Code gives the focus to the editor when a picker closes, and typing would go into the file.
        return chatPickers.some((name) => name === message.name) && this.reveal(false);
    }
  }
}

/** Puts text in place of the selection in the active editor. */
async function insert(text: string): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  if (!editor) throw new Error('open a file to insert the code into');
  if (!(await editor.edit((edit) => edit.replace(editor.selection, text)))) throw new Error('the code could not be inserted there');
  await vscode.commands.executeCommand('workbench.action.focusActiveEditorGroup');
}

/** A path may be absolute, lie in any folder, or start with a folder's name. A bare name is looked for. */
async function openPlace(path: string, line: number): Promise<void> {
  if (/^[/\\]{2}/.test(path)) return; // Windows would sign in to that host
  const folders = vscode.workspace.workspaceFolders?.map(({ uri }) => uri.fsPath) ?? [];
  const found = [...folders, ...folders.map(dirname), '/'].map((folder) => resolve(folder, path)).find(existsSync);
  const [uri, another] = found ? [vscode.Uri.file(found)] : await vscode.workspace.findFiles(`**/${path.replace(/[[\]{}*?]/g, '?')}`, undefined, 2);
  if (!uri || another) return vscode.commands.executeCommand('workbench.action.quickOpen', `./${path}:${line}`);
  const at = new vscode.Position(Math.max(line - 1, 0), 0);
  await vscode.commands.executeCommand('vscode.open', uri, { selection: new vscode.Range(at, at) });
}
