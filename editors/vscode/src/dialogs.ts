import * as vscode from 'vscode';
import type { Conversation } from './conversation';
import type { Diffs } from './diffs';
import { complain, inert, plain, register } from './messages';
import { describeGrant, splitPath, type AgentEvent, type Dialog, type Question, type Sessions } from './protocol';
import type { Server } from './server';

interface Request {
  dialog: Dialog;
  session: string;
  /** The title of its conversation, once that is known. */
  title?: string;
  /** Cancelled when the dialog is over. */
  life: vscode.CancellationTokenSource;
}

/** The requests that wait for the user. One is shown at a time, that of the current conversation first. */
export class Dialogs {
  waiting?: Dialog;
  private requests: Request[] = [];
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onChange = this.changed.event;
  /** Opening and closing diffs, in order. */
  private drawing = Promise.resolve();
  private readonly item = vscode.window.createStatusBarItem('patchpal.request', vscode.StatusBarAlignment.Left);

  constructor(private readonly server: Server, private readonly conversation: Conversation, private readonly diffs: Diffs, subscriptions: vscode.Disposable[]) {
    subscriptions.push(this.item, register({
      answerRequest: () => this.pick(),
      answerWith: (id: string, index: number) => this.answer(id, this.find(id)?.dialog.choices[index] ?? 'Deny'),
      allowRequest: () => this.waiting && this.answer(this.waiting.id, 'Allow'),
      denyRequest: () => this.waiting && this.answer(this.waiting.id, 'Deny'),
      showProposal: (index: number) => this.showProposal(index),
    }));
    this.item.name = 'PatchPal Request';
    this.item.text = '$(bell-dot) PatchPal is waiting';
    this.item.command = 'patchpal.answerRequest';
    this.item.backgroundColor = new vscode.ThemeColor('statusBarItem.warningBackground');
    server.onStopped(() => this.take(this.requests.map(({ dialog: { id }, session }) => ({ type: 'settled', id, session }))));
    // Answers go by patchpal.answer. This request stays open until then, since null would deny.
    server.onConnecting((client) => client.onRequest('window/showMessageRequest', ({ patchpal }: { patchpal?: { id: string } }) => {
      const request = this.find(patchpal?.id);
      return request ? new Promise((reply) => request.life.token.onCancellationRequested(() => reply(null))) : null;
    }));
    conversation.onEvents((events) => this.take(events));
  }

  /** The waiting dialog as the chat shows it, without the files' texts. */
  get question(): Question | undefined {
    const request = this.find(this.waiting?.id);
    if (!request) return undefined;
    const { dialog, session, title = '' } = request;
    return {
      ...dialog,
      files: dialog.files.map((file) => ({ ...file, before: '', after: '' })),
      elsewhere: session === this.conversation.id ? undefined : { id: session, title },
      others: this.requests.length - 1,
    };
  }

  /** Whether the waiting dialog's diff opens by itself. */
  get showsDiff(): boolean {
    return this.waiting?.files.length === 1 && this.diffs.hasRoom();
  }

  async answer(id: string, choice: string, reason?: string): Promise<void> {
    await this.closeDiffs();
    if (this.find(id)) await this.server.command('answer', { id, choice, reason });
  }

  private find(id?: string): Request | undefined {
    return this.requests.find(({ dialog }) => dialog.id === id);
  }

  private take(events: AgentEvent[]): void {
    const relevant = events.filter(({ type }) => ['dialog', 'settled', 'session'].includes(type));
    if (relevant.length === 0) return;
    for (const event of relevant) {
      if (event.type === 'dialog') this.requests.push({ dialog: event.dialog, session: event.session, life: new vscode.CancellationTokenSource() });
      if (event.type === 'settled') {
        this.find(event.id)?.life.cancel();
        this.requests = this.requests.filter(({ dialog }) => dialog.id !== event.id);
      }
    }
    const first = this.requests.find(({ session }) => session === this.conversation.id) ?? this.requests[0];
    if (first && first.session !== this.conversation.id) this.findTitle(first).catch(complain);
    if (first?.dialog !== this.waiting) this.show(first?.dialog);
    this.changed.fire();
  }

  private async findTitle(request: Request): Promise<void> {
    const { sessions } = await this.server.command<Sessions>('sessions');
    request.title = sessions.find(({ id }) => id === request.session)?.title;
    this.changed.fire();
  }

  private show(dialog?: Dialog): void {
    this.waiting = dialog;
    this.item.tooltip = dialog?.message;
    this.item[dialog ? 'show' : 'hide']();
    void vscode.commands.executeCommand('setContext', 'patchpal.waiting', dialog !== undefined);
    void this.closeDiffs();
    if (this.showsDiff) this.showProposal(0);
  }

  /** Opens the diff of one of the dialog's files, or its document. */
  private showProposal(index: number): void {
    const { files = [], document } = this.waiting ?? {};
    if (document) vscode.window.showTextDocument(vscode.Uri.parse(document)).then(undefined, complain);
    const file = files[index];
    if (!file) return;
    const title = `${splitPath(file.name)[1]} (proposed${files.length > 1 ? `, ${index + 1} of ${files.length}` : ''})`;
    const [before, after] = [this.diffs.document(file.uri, file.before), this.diffs.document(file.uri, file.after)];
    this.drawing = this.drawing.then(() => this.diffs.propose(before, after, title)).catch(complain);
  }

  private closeDiffs(): Promise<void> {
    return (this.drawing = this.drawing.then(() => this.diffs.closeProposals()).catch(complain));
  }

  private async pick(): Promise<void> {
    const request = this.find(this.waiting?.id);
    if (!request) return void vscode.window.setStatusBarMessage('PatchPal: no request is waiting', 5000);
    const { dialog, life: { token } } = request;
    // A picker's title has room for little, so the whole request stands beside it.
    await vscode.commands.executeCommand('patchpal.revealChat');
    const items: (vscode.QuickPickItem & { choice?: string })[] = dialog.choices.map((choice) => ({ label: plain(choice), choice }));
    if (dialog.freeText || dialog.choices.includes('Deny')) items.push({ label: dialog.freeText ? 'Another answer…' : 'Deny, and say why…' });
    const picked = await vscode.window.showQuickPick(items, { title: dialog.message, placeHolder: describeGrant(dialog.covers) }, token);
    if (!picked) return;
    if (picked.choice) return this.answer(dialog.id, picked.choice);
    const prompt = dialog.freeText ? inert(dialog.message) : 'What should PatchPal do instead?';
    const typed = await vscode.window.showInputBox({ title: 'PatchPal', prompt, ignoreFocusOut: true }, token);
    if (typed !== undefined) await (dialog.freeText ? this.answer(dialog.id, typed) : this.answer(dialog.id, 'Deny', typed));
  }
}
