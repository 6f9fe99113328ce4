import * as vscode from 'vscode';
import type { Chat } from './chat';
import type { Conversation } from './conversation';
import type { Dialogs } from './dialogs';
import { complain, inert } from './messages';
import { describeGrant, lacksKey, lacksModel, type AgentEvent, type Question } from './protocol';

/** The longest question that a toast takes. VS Code cuts near 1,000 characters, and the links count too. */
const maxToast = 300;

/** Whether a diff changes the blanks around some line, which VS Code's diff editor does not mark by default. */
function reindents(diff: string): boolean {
  const lines = (sign: string) => diff.split('\n').filter((line) => line.startsWith(sign)).map((line) => line.slice(1));
  const forms = new Map<string, Set<string>>();
  for (const line of lines('-')) forms.set(line.trim(), (forms.get(line.trim()) ?? new Set<string>()).add(line));
  return lines('+').some((line) => (forms.get(line.trim())?.add(line).size ?? 0) > 1);
}

/** Whether a toast, and the diff beside it, leave out nothing of a question. */
function fitsToast({ kind, message, detail, elsewhere }: Question, showsDiff: boolean): boolean {
  if (elsewhere || kind === 'question' || kind === 'plan' || message.length > maxToast) return false;
  return kind === 'edit' ? showsDiff && !reindents(detail) : message.includes(detail);
}

/**
 * Shows a question until the result is disposed. A notification of progress is the only kind that
 * an extension can take back, also from the notification centre. It has links, and no buttons but Cancel.
 */
function toast({ id, message, choices, covers }: Question): vscode.Disposable {
  const link = (choice: string, index: number) => `[${choice.replace(/[[\]]/g, '')}](command:patchpal.answerWith?${encodeURIComponent(JSON.stringify([id, index]))})`;
  const title = `${inert(message)} ${choices.map(link).join(' · ')}${covers && ` (${inert(describeGrant(covers))})`}`;
  let close = () => {};
  const closed = new Promise<void>((resolve) => (close = resolve));
  void vscode.window.withProgress({ location: vscode.ProgressLocation.Notification, title, cancellable: true }, (progress, token) => {
    progress.report({ increment: 100 }); // or the bar would keep moving
    token.onCancellationRequested(() => vscode.commands.executeCommand('patchpal.answerWith', id, -1));
    return closed;
  });
  return new vscode.Disposable(close);
}

/** Keeps questions, warnings and errors from going unseen while the chat is hidden. */
export function alertWhileHidden(conversation: Conversation, dialogs: Dialogs, chat: Chat): vscode.Disposable {
  let asked: string | undefined;
  let shown: vscode.Disposable | undefined;
  const warned = new Set<string>();

  function ask(): void {
    const { question } = dialogs;
    if (question?.id === asked) return;
    asked = question?.id;
    shown?.dispose();
    if (!question || chat.visible) return;
    if (fitsToast(question, dialogs.showsDiff)) shown = toast(question);
    else void chat.reveal(true);
  }

  function alert(event: AgentEvent): void {
    if (event.type === 'notice' && event.failed && !chat.visible && !warned.has(event.id ?? '')) {
      if (event.id) warned.add(event.id); // later ones only update it, as each retry does
      void vscode.window.showWarningMessage(`PatchPal: ${inert(event.text ?? '')}`);
    }
    if (event.type !== 'end' || event.agent || !event.error || event.stop === 'cancelled') return;
    // The server alone knows whether there is a model, so set-up waits for it to say that there is none.
    if (lacksModel(event.error)) void vscode.commands.executeCommand('patchpal.setUpAndRetry');
    else if (chat.visible) return;
    else if (lacksKey(event.error)) complain(event.error, { 'Enter the Key': ['patchpal.replaceKey'] });
    else complain(event.error, { Retry: ['patchpal.retry'], 'Open Chat': ['patchpal.openChat'] });
  }

  return vscode.Disposable.from(dialogs.onChange(ask), chat.onVisible(() => void shown?.dispose()), conversation.onLiveEvent(alert));
}
