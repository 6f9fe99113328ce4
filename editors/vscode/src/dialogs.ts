import { basename } from 'node:path';
import * as vscode from 'vscode';
import type { MessageActionItem, ShowMessageRequestParams } from 'vscode-languageclient/node';
import type { Conversation } from './conversation';
import type { Diffs } from './diffs';
import { savesOnFocusChange } from './documents';
import { complain, inert, plain, register } from './messages';
import type { Dialog } from './protocol';
import type { Server } from './server';

interface Request {
  dialog: Dialog;
  session: string;
  /** The server's window/showMessageRequest, once it has come. It stays unanswered while the dialog waits, since null would deny. */
  message?: { params: ShowMessageRequestParams; reply: (action: MessageActionItem | null) => void };
}

/** Shows one of the requests that wait for the user, that of the current conversation first: as a toast, a diff and a status bar item. */
export class Dialogs {
  waiting?: Dialog;
  private requests: Request[] = [];
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onChange = this.changed.event;
  /** Cancelled when the waiting dialog is over. */
  private life = new vscode.CancellationTokenSource();
  private hasToast = false;
  /** Opening and closing diffs, in order. */
  private drawing = Promise.resolve();
  private readonly item = vscode.window.createStatusBarItem('patchpal.request', vscode.StatusBarAlignment.Left);

  constructor(private readonly server: Server, conversation: Conversation, private readonly diffs: Diffs, subscriptions: vscode.Disposable[]) {
    subscriptions.push(this.item, register({
      answerRequest: () => this.pick(),
      allowRequest: () => this.waiting && this.answer(this.waiting.id, 'Allow'),
      denyRequest: () => this.waiting && this.answer(this.waiting.id, 'Deny'),
    }));
    this.item.name = 'PatchPal Request';
    this.item.text = '$(bell-dot) PatchPal is waiting';
    this.item.command = 'patchpal.answerRequest';
    this.item.backgroundColor = new vscode.ThemeColor('statusBarItem.warningBackground');
    server.onStopped(() => {
      this.requests = [];
      this.set(undefined);
    });
    server.onConnecting((client) => {
      client.onRequest('window/showMessageRequest', (params: ShowMessageRequestParams & { patchpal?: { id: string } }) =>
        this.hold(params, params.patchpal?.id));
      client.onRequest('patchpal/input', ({ prompt }: { prompt: string }) => this.input(prompt));
    });
    conversation.onEvents((events) => {
      for (const event of events) {
        if (event.type === 'dialog' && event.dialog) this.requests.push({ dialog: event.dialog, session: event.session });
        if (event.type === 'settled') {
          this.requests.find(({ dialog }) => dialog.id === event.id)?.message?.reply(null);
          this.requests = this.requests.filter(({ dialog }) => dialog.id !== event.id);
        }
      }
      const first = this.requests.find(({ session }) => session === conversation.id) ?? this.requests[0];
      if (first?.dialog !== this.waiting) this.set(first);
    });
  }

  async answer(id: string, choice: string, reason?: string): Promise<void> {
    await this.closeDiffs();
    await this.server.command('answer', { id, choice, reason });
  }

  showDiff(index: number): void {
    const file = this.waiting?.files[index];
    if (!file) return;
    const count = this.waiting?.files.length ?? 0;
    const title = `${basename(file.name)} (proposed${count > 1 ? `, ${index + 1} of ${count}` : ''})`;
    const [before, after] = [this.diffs.document(file.uri, file.before), this.diffs.document(file.uri, file.after)];
    this.drawing = this.drawing.then(() => this.diffs.propose(before, after, title)).catch(complain);
  }

  private closeDiffs(): Promise<void> {
    return (this.drawing = this.drawing.then(() => this.diffs.closeProposals()).catch(complain));
  }

  private set(request?: Request): void {
    const dialog = request?.dialog;
    this.life.cancel();
    this.life = new vscode.CancellationTokenSource();
    // An extension cannot close its own toast. This leaves the others in the notification centre.
    if (this.hasToast) void vscode.commands.executeCommand('notifications.hideToasts');
    this.hasToast = false;
    this.waiting = dialog;
    this.item.tooltip = dialog?.message;
    this.item[dialog ? 'show' : 'hide']();
    void vscode.commands.executeCommand('setContext', 'patchpal.waiting', dialog !== undefined);
    void this.closeDiffs();
    if (!savesOnFocusChange()) this.showDiff(0);
    if (request?.message) this.toast(request.message);
    this.changed.fire();
  }

  private hold(params: ShowMessageRequestParams, id?: string): Promise<MessageActionItem | null> | null {
    const request = this.requests.find(({ dialog }) => dialog.id === id);
    if (!request) return null;
    return new Promise((reply) => {
      request.message = { params, reply };
      if (request.dialog === this.waiting) this.toast(request.message);
    });
  }

  /** Closing the toast answers nothing, since the request also stands in the chat and the status bar. */
  private toast({ params: { message, actions = [] }, reply }: NonNullable<Request['message']>): void {
    const { token } = this.life;
    this.hasToast = true;
    void vscode.window.showInformationMessage(inert(message), ...actions.map(({ title }) => ({ title }))).then(async (action) => {
      if (token.isCancellationRequested) return action && vscode.window.setStatusBarMessage('PatchPal: that request is over', 5000);
      this.hasToast = false;
      if (action) await this.closeDiffs().then(() => reply({ title: action.title }));
      return undefined;
    });
  }

  private async input(prompt: string): Promise<{ text: string } | null> {
    const text = await vscode.window.showInputBox({ title: 'PatchPal', prompt: inert(prompt), ignoreFocusOut: true }, this.life.token);
    return text === undefined ? null : { text };
  }

  private async pick(): Promise<void> {
    const [dialog, { token }] = [this.waiting, this.life];
    if (!dialog) return void vscode.window.setStatusBarMessage('PatchPal: no request is waiting', 5000);
    // A picker's title has room for little, so the whole request stands beside it.
    await vscode.commands.executeCommand('patchpal.revealChat');
    const items: (vscode.QuickPickItem & { choice?: string })[] = dialog.choices.map((choice) => ({ label: plain(choice), choice }));
    items.push({ label: dialog.freeText ? 'Another answer…' : 'Deny, and say why…' });
    const picked = await vscode.window.showQuickPick(items, { title: dialog.message, placeHolder: dialog.covers && `Remembering covers ${dialog.covers}` }, token);
    if (!picked) return;
    if (picked.choice) return this.answer(dialog.id, picked.choice);
    const typed = await this.input(dialog.freeText ? dialog.message : 'What should PatchPal do instead?');
    if (typed) await (dialog.freeText ? this.answer(dialog.id, typed.text) : this.answer(dialog.id, 'Deny', typed.text));
  }
}
