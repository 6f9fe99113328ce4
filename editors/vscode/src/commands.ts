import * as vscode from 'vscode';
import { whereabouts, type Chat } from './chat';
import type { Conversation } from './conversation';
import type { Keys } from './keys';
import { complain, describe, inert, plain, register } from './messages';
import { goesWithoutDetail, lacksModel, type AgentEvent, type Dialog, type Prompt, type Sessions } from './protocol';
import type { Server } from './server';
import { configuration } from './settings';

const modes: Record<string, string> = {
  plan: 'Reads and answers, and changes nothing',
  ask: 'Asks before edits and most commands',
  'auto-edit': 'Edits unasked, and runs commands unasked in the sandbox',
  yolo: 'Edits and runs commands unasked',
};

/** Whether the toast, and the diff beside it, show all of a request. */
const fitsToast = (dialog: Dialog) => dialog.files.length < 2 && goesWithoutDetail(dialog);

/** The commands of the palette. Their names differ from the server's, which the client library registers. */
export function registerCommands(server: Server, conversation: Conversation, chat: Chat, keys: Keys): vscode.Disposable {
  const current = (is: boolean) => (is ? 'current' : undefined);

  async function quickEdit(): Promise<void> {
    const where = whereabouts();
    if (!where.uri) throw new Error('open a file to edit first');
    const prompt = await vscode.window.showInputBox({ title: 'Quick edit with PatchPal', placeHolder: 'What should change here?' });
    if (prompt?.trim()) await conversation.send({ prompt, quick: true, ...whereabouts() });
  }

  async function setUp(): Promise<boolean> {
    if (!(await keys.setUp())) return false;
    await server.refresh();
    return true;
  }

  async function pickModel(): Promise<unknown> {
    const [other, add] = [{ label: '$(edit) Another model…' }, { label: '$(add) Set up a service…' }];
    const items = server.command<{ model: string; choices: string[] }>('setModel').then(({ model, choices }) => [
      ...[...new Set([model, ...choices])].filter(Boolean).map((name) => ({ label: plain(name), name, description: current(name === model) })),
      other,
      add,
    ]);
    const picked = await vscode.window.showQuickPick<vscode.QuickPickItem & { name?: string }>(items, { placeHolder: 'Choose a model' });
    if (picked === add) return setUp();
    const model = picked === other ? (await vscode.window.showInputBox({ prompt: 'The model, as provider/model' }))?.trim() : picked?.name;
    if (!model) return;
    // The variable would override the setting.
    return process.env.PATCHPAL_MODEL ? conversation.choose('setModel', { model }) : configuration().update('model', model, vscode.ConfigurationTarget.Global);
  }

  async function pickMode(): Promise<void> {
    const { mode, choices } = await server.command<{ mode: string; choices: string[] }>('setMode');
    const items = choices.map((label) => ({ label, detail: modes[label], description: current(label === mode) }));
    const picked = await vscode.window.showQuickPick(items, { placeHolder: 'Choose what runs unasked, in this window' });
    if (picked) await conversation.choose('setMode', { mode: picked.label });
  }

  async function pickTools(): Promise<void> {
    const { tools, choices } = await server.command<{ tools: string[] | null; choices: string[] }>('setTools');
    const items = [...new Set([...(tools ?? []), ...choices])].map((label) => ({ label, picked: tools?.includes(label) }));
    const picked = await vscode.window.showQuickPick(items, { canPickMany: true, placeHolder: 'Choose the tools that the model is offered, in this window' });
    if (picked) await conversation.choose('setTools', { tools: picked.map(({ label }) => label) });
  }

  async function pickConversation(): Promise<void> {
    const list = await server.command<Sessions>('sessions');
    const items = list.sessions.map(({ id, title, updated, interrupted }) => ({
      id,
      label: plain(title),
      description: [
        new Date(updated).toLocaleString(vscode.env.language, { dateStyle: 'medium', timeStyle: 'short' }),
        id === list.current ? 'current' : interrupted && 'interrupted',
      ].filter(Boolean).join(' · '),
    }));
    const picked = await vscode.window.showQuickPick(items, { placeHolder: items.length ? 'Open a past conversation' : 'This project has no conversations yet' });
    if (picked) await open(picked.id);
  }

  async function open(id: string): Promise<void> {
    await conversation.open(id);
    await chat.reveal(false);
  }

  async function revokePermission(): Promise<void> {
    const { grants } = await server.command<{ grants: string[] | null }>('permissions');
    const items = (grants ?? []).map((grant) => ({ label: plain(grant), grant }));
    const picked = await vscode.window.showQuickPick(items, { canPickMany: true, placeHolder: items.length ? 'Choose the permissions to take back' : 'No permission is remembered' });
    for (const { grant } of picked ?? []) await server.command('permissions', { revoke: grant });
  }

  async function undoTurn(skip = false): Promise<void> {
    try {
      const { text } = await server.command<{ text: string }>('undo', { skip: skip === true });
      if (!chat.visible) void vscode.window.showInformationMessage(`PatchPal: ${inert(text)}`);
    } catch (error) {
      complain(error, /\bskip\b/i.test(describe(error)) ? { 'Skip This Turn': ['patchpal.undoTurn', true] } : {});
    }
  }

  /** The server alone knows whether there is a model, so set-up waits for it to say that there is none. */
  async function failed(error: string): Promise<void> {
    const prompt = conversation.lastPrompt;
    if (error.includes('apiKeyCommand') && !lacksModel(error)) {
      complain(error, { 'Set Up a Key': ['patchpal.setUp'] });
    } else if (!lacksModel(error)) {
      if (!chat.visible) complain(error, { 'Open Chat': ['patchpal.openChat'] });
    } else if ((await setUp()) && prompt) {
      if (conversation.status?.usage.requests === 0) await conversation.open('new');
      await conversation.send(prompt);
    }
  }

  /** Keeps what matters from going unseen while the chat is hidden. */
  function surface(event: AgentEvent): void {
    if (event.type === 'notice' && event.failed && !chat.visible) void vscode.window.showWarningMessage(`PatchPal: ${inert(event.text ?? '')}`);
    if (event.type === 'dialog' && !fitsToast(event.dialog)) void chat.reveal(true);
    if (event.type !== 'end' || event.agent || event.stop === 'cancelled') return;
    const endsInWords = conversation.past.findLast(({ type }) => ['text', 'result', 'user'].includes(type))?.type === 'text';
    if (event.error) failed(event.error).catch(complain);
    else if (endsInWords && conversation.lastPrompt?.quick) void chat.reveal(true);
  }

  // Code actions and lenses come this way.
  server.middleware.executeCommand = async (command, [argument]: unknown[]) => {
    try {
      const id = (argument as { open?: string } | undefined)?.open;
      if (command === 'patchpal.sessions' && id) return await conversation.open(id); // or a restart would bring the old one back
      if (command !== 'patchpal.run') return await server.command(command.slice('patchpal.'.length), argument as object | undefined);
      const prompt = (typeof argument === 'string' ? { prompt: argument } : (argument ?? {})) as Prompt;
      if (!prompt.quick) void chat.reveal(true);
      return await conversation.send(prompt);
    } catch (error) {
      return complain(error);
    }
  };

  return vscode.Disposable.from(
    conversation.onEvents((events) => events.forEach(surface)),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration('patchpal.mode')) conversation.revise('setMode', { mode: configuration().get('mode') }).catch(complain);
    }),
    register({
      quickEdit, setUp, pickModel, pickMode, pickTools, pickConversation, revokePermission, undoTurn,
      openChat: () => chat.reveal(false),
      revealChat: () => chat.reveal(true),
      newConversation: () => open('new'),
      stop: () => server.command('cancel'),
      compactConversation: () => vscode.window.withProgress({ location: { viewId: 'patchpal.chat' } }, () => server.command('compact')),
      forgetKeys: () => keys.forget().then(() => server.refresh()),
      restart: () => server.restart(),
      showLog: () => server.log.show(),
      // In a remote window, machine settings are on a tab of their own.
      openSettings: (key?: unknown) =>
        vscode.commands.executeCommand(`workbench.action.open${vscode.env.remoteName ? 'Remote' : ''}Settings`, { query: typeof key === 'string' ? key : 'patchpal.' }),
    }),
  );
}
