import * as vscode from 'vscode';
import type { Chat } from './chat';
import type { Conversation } from './conversation';
import { complain, describe, inert, oneAtATime, register } from './messages';
import { capitalise } from './protocol';
import type { Server } from './server';

const rewinds = [
  { label: 'Files and conversation', detail: 'The conversation as it is now stays among your past conversations' },
  { label: 'Only the conversation', detail: 'The files stay as they are', only: 'conversation' },
  { label: 'Only the files', detail: 'The conversation stays as it is', only: 'files' },
];

/** What an undo, a redo or a rewind did. A rewind keeps the removed turns in the conversation `branch`. */
interface Report {
  text: string;
  branch?: string;
}

const canForce = (error: unknown) => (error as { data?: { canForce?: boolean } }).data?.canForce === true;

/** Undo, redo and rewind. */
export function registerUndo(server: Server, conversation: Conversation, chat: Chat): vscode.Disposable {
  /** Runs one of the three, and asks before it overwrites later work. Returns its report, unless the user gives up. */
  async function takeBack(verb: 'Undo' | 'Redo' | 'Rewind', argument: object = {}): Promise<Report | undefined> {
    const run = (more?: object) => server.command<Report>(verb.toLowerCase(), { ...argument, ...more });
    try {
      return await run();
    } catch (error) {
      if (!canForce(error)) throw error;
      const ways = [{ title: `${verb} Anyway`, force: true }, ...(verb === 'Undo' ? [{ title: 'Skip This Turn', skip: true }] : [])];
      const way = await vscode.window.showWarningMessage(`${verb} anyway?`, { modal: true, detail: inert(capitalise(describe(error))) }, ...ways);
      return way && run('force' in way ? { force: true } : { skip: true });
    }
  }

  /** The server puts the report of an undo or a redo into the chat. */
  function report(done?: Report): void {
    if (done && !chat.visible) void vscode.window.showInformationMessage(`PatchPal: ${inert(done.text)}`);
  }

  /** A notification without buttons shows only the start of a long reason, so the chat takes it if it can. */
  function refuse(error: unknown): void {
    if (describe(error).includes('Undo with skip')) complain(error, { 'Skip This Turn': ['patchpal.skipTurn'] });
    else if (chat.visible && conversation.id) conversation.inform({ text: describe(error), failed: true });
    else complain(error);
  }

  async function rewindTo(turn: number): Promise<void> {
    const picked = await vscode.window.showQuickPick(rewinds, { title: 'Rewind to before this prompt', placeHolder: 'What should go back?' });
    const done = picked && (await takeBack('Rewind', { turn, only: picked.only }));
    if (done) conversation.inform({ text: done.text, branch: done.branch, name: picked.only === 'conversation' ? undefined : 'undo' }); // which offers Redo
  }

  return register({
    undoTurn: oneAtATime(() => takeBack('Undo').then(report, refuse)),
    redoTurn: oneAtATime(() => takeBack('Redo').then(report, refuse)),
    skipTurn: () => takeBack('Undo', { skip: true }).then(report, refuse),
    rewindTo: (turn: number) => rewindTo(turn).catch(refuse),
  });
}
