import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { homedir } from 'node:os';
import * as vscode from 'vscode';
import type { LanguageClient, Middleware } from 'vscode-languageclient/node';
import type { Keys } from './keys';
import { complain, describe, type Ways } from './messages';
import { configuration, proxyVariables, serverSettings } from './settings';

/** A server that crashes this often within crashWindow milliseconds stays down. */
const maxCrashes = 4;
const crashWindow = 180_000;

const waysForward: Ways = {
  Restart: ['patchpal.restart'],
  'Show Log': ['patchpal.showLog'],
  'Open Settings': ['patchpal.openSettings', 'patchpal.serverPath'],
};

/** The server's process and the connection to it, across restarts. */
export class Server {
  readonly log = vscode.window.createOutputChannel('PatchPal', { log: true });
  readonly middleware: Middleware = {};
  private readonly connecting = new vscode.EventEmitter<LanguageClient>();
  private readonly started = new vscode.EventEmitter<LanguageClient>();
  private readonly stopped = new vscode.EventEmitter<void>();
  /** Fires for each new connection, in time to add handlers to it. */
  readonly onConnecting = this.connecting.event;
  readonly onStarted = this.started.event;
  readonly onStopped = this.stopped.event;
  private running = Promise.resolve<LanguageClient | undefined>(undefined);
  private crashes: number[] = [];
  private sent = { launch: '', settings: '' };

  constructor(private readonly extension: vscode.Extension<unknown>, private readonly keys: Keys) {}

  async client(): Promise<LanguageClient> {
    const client = await this.running;
    if (!client?.isRunning()) throw new Error('the server is not running. Run "PatchPal: Restart Server"');
    return client;
  }

  /** Runs one of the server's commands. */
  async command<Reply>(name: string, argument: object = {}): Promise<Reply> {
    return (await this.client()).sendRequest('workspace/executeCommand', { command: `patchpal.${name}`, arguments: [argument] });
  }

  /** Brings the server up to date with the settings and keys, by a restart if it must. */
  async refresh(): Promise<void> {
    await this.enqueue(async (client) => {
      if (JSON.stringify(await this.launch()) !== this.sent.launch) return this.replace(client);
      const settings = serverSettings(this.extension);
      if (client?.isRunning() && JSON.stringify(settings) !== this.sent.settings) {
        this.sent.settings = JSON.stringify(settings);
        await client.sendNotification('workspace/didChangeConfiguration', { settings });
      }
      return client;
    });
  }

  async restart(): Promise<void> {
    await this.enqueue((client) => this.replace(client));
  }

  async stop(): Promise<void> {
    const client = await this.running;
    if (client?.isRunning()) await client.stop();
  }

  private enqueue(step: (client?: LanguageClient) => Promise<LanguageClient | undefined>) {
    return (this.running = this.running.then(step).catch((error: unknown) => {
      complain(`the server did not start: ${describe(error)}`, waysForward);
      return undefined;
    }));
  }

  private async launch() {
    const bundled = vscode.Uri.joinPath(this.extension.extensionUri, 'out', process.platform === 'win32' ? 'patchpal-lsp.exe' : 'patchpal-lsp');
    const path = configuration().get('serverPath', '').replace(/^~(?=[/\\])/, homedir) || bundled.fsPath;
    return { path, variables: { ...proxyVariables(), ...(await this.keys.environment()) } };
  }

  private async replace(old?: LanguageClient): Promise<LanguageClient> {
    if (old?.isRunning()) await old.stop().catch((error: unknown) => this.log.warn(describe(error)));
    this.stopped.fire();
    const launch = await this.launch();
    const settings = serverSettings(this.extension);
    this.sent = { launch: JSON.stringify(launch), settings: JSON.stringify(settings) };
    // Not in the project, where Windows would look for the program first.
    const child = spawn(launch.path, ['--stdio'], { cwd: homedir(), env: { ...process.env, ...launch.variables }, windowsHide: true });
    await once(child, 'spawn').catch((error: NodeJS.ErrnoException) => {
      throw new Error(`${launch.path} ${error.code === 'ENOENT' ? 'is missing' : `cannot be run (${error.code})`}. Install the extension for this platform, or set patchpal.serverPath`);
    });
    const client = await this.connect(child, settings);
    this.connecting.fire(client);
    await client.start().catch((error: unknown) => {
      child.kill();
      throw error;
    });
    this.started.fire(client);
    return client;
  }

  private async connect(child: ChildProcess, settings: object): Promise<LanguageClient> {
    // The library loads while the server starts, and not during activation.
    const { applyEdit, willWrite, CloseAction, ErrorAction, LanguageClient, RevealOutputChannelOn } = await import('./client.js');
    this.middleware.workspace = { handleApplyEdit: applyEdit };
    const client: LanguageClient = new LanguageClient('patchpal', 'PatchPal', () => Promise.resolve(child), {
      documentSelector: [{ scheme: 'file' }, { scheme: 'untitled' }],
      initializationOptions: settings,
      initializationFailedHandler: () => false,
      outputChannel: this.log,
      revealOutputChannelOn: RevealOutputChannelOn.Never,
      middleware: this.middleware,
      errorHandler: {
        error: () => ({ action: ErrorAction.Continue, handled: true }),
        closed: () => {
          if (client.isRunning()) setImmediate(() => this.crashed());
          return { action: CloseAction.DoNotRestart, handled: true };
        },
      },
    });
    client.onRequest('patchpal/willWrite', willWrite);
    client.registerFeature({
      fillClientCapabilities: (capabilities) => (capabilities.experimental = { patchpal: { version: 1, forward: true } }),
      getState: () => ({ kind: 'static' }),
      initialize() {},
      clear() {},
    });
    return client;
  }

  private crashed(): void {
    this.crashes = [...this.crashes.filter((time) => time > Date.now() - crashWindow), Date.now()];
    if (this.crashes.length < maxCrashes) {
      vscode.window.setStatusBarMessage('PatchPal: the server crashed, and was restarted', 10_000);
      void this.restart();
    } else {
      this.stopped.fire();
      complain('the server keeps crashing, and was not restarted.', waysForward);
    }
  }
}
