import * as vscode from 'vscode';
import { whereabouts, type Chat } from './chat';
import type { Conversation } from './conversation';
import { pickConversation } from './history';
import { complain, plain, register } from './messages';
import type { Prompt } from './protocol';
import { runQuickEdit } from './quickedit';
import type { Server } from './server';
import { configuration } from './settings';

const modes: Record<string, string> = {
  plan: 'Reads and answers, and changes nothing',
  ask: 'Asks before edits and most commands',
  'auto-edit': 'Edits unasked, and runs commands unasked in the sandbox',
  yolo: 'Edits and runs commands unasked',
};

/** The commands of the palette. Their names differ from the server's, which the client library registers. */
export function registerCommands(server: Server, conversation: Conversation, chat: Chat): vscode.Disposable {
  async function quickEdit(): Promise<void> {
    const where = whereabouts();
    if (!where.uri) throw new Error('open a file to edit first');
    const prompt = await vscode.window.showInputBox({ title: 'Quick edit with PatchPal', placeHolder: 'What should change here?' });
    if (prompt?.trim()) await runQuickEdit(conversation, { prompt, quick: true, ...whereabouts() });
  }

  async function pickMode(): Promise<void> {
    const { mode, choices } = await server.command<{ mode: string; choices: string[] }>('setMode');
    const items = choices.map((label) => ({ label, detail: modes[label], description: label === mode ? 'current' : undefined }));
    const picked = await vscode.window.showQuickPick(items, { placeHolder: 'Choose what runs unasked, in this window' });
    if (picked) await conversation.choose('setMode', { mode: picked.label });
  }

  async function pickTools(): Promise<void> {
    const { tools, choices } = await server.command<{ tools: string[] | null; choices: string[] }>('setTools');
    const items = [...new Set([...(tools ?? []), ...choices])].map((label) => ({ label, picked: tools?.includes(label) }));
    const picked = await vscode.window.showQuickPick(items, { canPickMany: true, placeHolder: 'Choose the tools that the model is offered, in this window' });
    if (picked) await conversation.choose('setTools', { tools: picked.map(({ label }) => label) });
  }

  async function openConversation(id?: string): Promise<void> {
    if (!id) return;
    await conversation.open(id);
    await chat.reveal(false);
  }

  async function revokePermission(): Promise<void> {
    const { grants } = await server.command<{ grants: string[] | null }>('permissions');
    const items = (grants ?? []).map((grant) => ({ label: plain(grant), grant }));
    const picked = await vscode.window.showQuickPick(items, { canPickMany: true, placeHolder: items.length ? 'Choose the permissions to take back' : 'No permission is remembered' });
    for (const { grant } of picked ?? []) await server.command('permissions', { revoke: grant });
  }

  // Code actions and lenses come this way.
  server.middleware.executeCommand = async (command, [argument]: unknown[]) => {
    try {
      if (command !== 'patchpal.run') return await conversation.command(command.slice('patchpal.'.length), argument as object | undefined);
      const prompt = (typeof argument === 'string' ? { prompt: argument } : (argument ?? {})) as Prompt;
      if (prompt.quick) {
        const outcome = runQuickEdit(conversation, prompt).catch(complain);
        return prompt.wait ? await outcome : undefined;
      }
      void chat.reveal(true);
      return await conversation.send(prompt);
    } catch (error) {
      return complain(error);
    }
  };

  return vscode.Disposable.from(
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration('patchpal.mode')) conversation.revise('setMode', { mode: configuration().get('mode') }).catch(complain);
    }),
    register({
      quickEdit, pickMode, pickTools, openConversation, revokePermission,
      pickConversation: () => pickConversation(server).then(openConversation),
      openChat: () => chat.reveal(false),
      revealChat: () => chat.reveal(true),
      newConversation: () => openConversation('new'),
      stop: (session?: string) => server.command('cancel', { session }),
      stopBackgroundCommand: (id: string) => server.command('stopJob', { id }),
      retry: () => conversation.retry(),
      sendPending: (pending: string) => conversation.send({ pending }),
      compactConversation: () => vscode.window.withProgress({ location: { viewId: 'patchpal.chat' } }, () => server.command('compact')),
      restart: () => server.restart(),
      showLog: () => server.log.show(),
      // In a remote window, machine settings are on a tab of their own.
      openSettings: (key?: unknown) =>
        vscode.commands.executeCommand(`workbench.action.open${vscode.env.remoteName ? 'Remote' : ''}Settings`, { query: typeof key === 'string' ? key : 'patchpal.' }),
    }),
  );
}
