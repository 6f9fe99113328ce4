import * as vscode from 'vscode';
import type { Conversation } from './conversation';
import type { Keys } from './keys';
import { complain, plain, register } from './messages';
import type { Status } from './protocol';
import type { Server } from './server';
import { configuration } from './settings';

const maxRecent = 5;

type Item = vscode.QuickPickItem & { name?: string };

const itemOf = (name: string, description?: string): Item => ({ label: plain(name), name, description });
const section = (label: string): Item => ({ label, kind: vscode.QuickPickItemKind.Separator });
const another: Item = { label: '$(edit) Another model…', alwaysShow: true };
const newService: Item = { label: '$(add) Set up a service…' };

const store = (key: string, value?: string) => configuration().update(key, value, vscode.ConfigurationTarget.Global);

/** Choosing a model, setting up its service and key, and trying a failed turn again. */
export function registerModels(server: Server, conversation: Conversation, keys: Keys, memory: vscode.Memento): vscode.Disposable {
  const list = () => server.command<{ model: string; choices: string[] }>('setModel');
  /** A name that works at one address means nothing at another. */
  const recentKey = () => `recent models ${configuration().get('baseURL', '')}`;
  const recent = () => memory.get<string[]>(recentKey(), []);

  async function use(model: string): Promise<void> {
    await memory.update(recentKey(), [...new Set([model, ...recent()])].slice(0, maxRecent));
    if (!process.env.PATCHPAL_MODEL) await store('model', model);
    await server.refresh();
    // That variable outranks the setting, and so does an earlier "/model".
    if ((await server.command<Status>('status')).model !== model) await conversation.choose('setModel', { model });
  }

  function followSetting(): Promise<void> {
    const model = configuration().get('model', '');
    return conversation.revise('setModel', model ? { model } : { reset: true });
  }

  async function pickModel(): Promise<unknown> {
    const items = list().then(({ model, choices }) => {
      const first = [...new Set([model, ...recent()])].filter(Boolean);
      return [
        section('recent'), ...first.map((name) => itemOf(name, name === model ? 'current' : undefined)),
        section('available'), ...choices.filter((name) => !first.includes(name)).map((name) => itemOf(name)),
        section(''), another, newService,
      ];
    });
    const picked = await vscode.window.showQuickPick(items, { placeHolder: 'Choose a model' });
    if (picked === newService) return setUp();
    const model = picked === another ? (await vscode.window.showInputBox({ prompt: 'The model, as provider/model' }))?.trim() : picked?.name;
    return model && use(model);
  }

  /** Asks for one of the models of the service that the settings name. The names of a provider's models start with a prefix. */
  async function pickAtService(prefix: string): Promise<string | undefined> {
    const common = { title: 'Set up PatchPal', ignoreFocusOut: true };
    const { choices } = await vscode.window.withProgress({ location: vscode.ProgressLocation.Window, title: 'Asking the service for its models' }, list);
    // Another service's models are listed as name@address.
    const names = choices.filter((name) => (prefix ? name.startsWith(prefix) : name !== 'local' && !/@https?:/.test(name)));
    const picked = names.length > 0 ? await vscode.window.showQuickPick([...names.map((name) => itemOf(name)), another], { ...common, placeHolder: 'Choose a model' }) : another;
    if (picked !== another) return picked?.name;
    const validateInput = (text: string) => (text.trim() ? '' : 'The service needs the name of a model');
    const typed = (await vscode.window.showInputBox({ ...common, prompt: "The model's name", validateInput }))?.trim();
    return typed && (typed.startsWith(prefix) ? typed : prefix + typed);
  }

  /** Asks for a service, a key and a model, and reports whether the user went through with it. */
  async function setUp(): Promise<boolean> {
    const service = await keys.askForService();
    if (!service) return false;
    const earlier = ['baseURL', 'model'].map((key) => [key, configuration().inspect<string>(key)?.globalValue] as const);
    const prefix = service.provider && `${service.provider}/`;
    // The server can list the models only of a service that the settings name.
    await store('baseURL', service.address);
    await store('model', service.provider === 'local' ? 'local' : prefix || undefined);
    await server.refresh();
    const model = service.provider === 'local' ? 'local' : await pickAtService(prefix);
    if (model) await use(model);
    else for (const [key, value] of earlier) await store(key, value);
    return Boolean(model);
  }

  async function setUpAndRetry(): Promise<void> {
    if (await setUp()) await conversation.retry();
  }

  async function replaceKey(): Promise<void> {
    const slot = keys.slotOf(conversation.status?.model ?? '');
    if (!slot) return setUpAndRetry();
    if (await keys.askForKey(slot, false)) await conversation.retry();
  }

  return vscode.Disposable.from(
    register({ pickModel, setUp, setUpAndRetry, replaceKey, forgetKeys: () => keys.forget().then(() => server.refresh()) }),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration('patchpal.model')) followSetting().catch(complain);
    }),
  );
}
