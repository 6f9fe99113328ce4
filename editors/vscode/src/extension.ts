// Gathers input and draws. Every decision is the server's: see docs/protocol.md.

import * as vscode from 'vscode';
import { keepActionsAlive } from './actions';
import { alertWhileHidden } from './alerts';
import { showChanges } from './changes';
import { Chat } from './chat';
import { registerCommands } from './commands';
import { Conversation } from './conversation';
import { forwardDiagnostics } from './diagnostics';
import { Dialogs } from './dialogs';
import { Diffs } from './diffs';
import { forwardRequests } from './forward';
import { showHunks } from './hunks';
import { Keys } from './keys';
import { registerModels } from './models';
import { offerOutline } from './outline';
import { reload, reportDeletedFiles } from './reload';
import { save } from './save';
import { Server } from './server';
import { registerUndo } from './undo';

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const keys = new Keys(context.secrets);
  const server = (running = new Server(context.extension, keys));
  const conversation = new Conversation(server, context.workspaceState);
  const diffs = new Diffs(context.subscriptions);
  const dialogs = new Dialogs(server, conversation, diffs, context.subscriptions);
  const chat = new Chat(context.extensionUri, server, conversation, dialogs);

  reportDeletedFiles(server);
  context.subscriptions.push(
    server.onConnecting((client) => {
      client.onRequest('patchpal/save', save);
      client.onRequest('patchpal/reload', reload);
    }),
    forwardDiagnostics(server),
    forwardRequests(server),
    offerOutline(server),
    keepActionsAlive(server),
    showChanges(server),
    showHunks(server),
    alertWhileHidden(conversation, dialogs, chat),
    registerCommands(server, conversation, chat),
    registerModels(server, conversation, keys, context.globalState),
    registerUndo(server, conversation, chat),
    vscode.window.registerWebviewViewProvider('patchpal.chat', chat, { webviewOptions: { retainContextWhenHidden: true } }),
    vscode.workspace.onDidChangeConfiguration((change) => ['patchpal', 'http'].some((section) => change.affectsConfiguration(section)) && server.refresh()),
    vscode.workspace.onDidGrantWorkspaceTrust(() => server.refresh()),
  );
  void server.restart();
}

export function deactivate(): Promise<void> | undefined {
  return running?.stop();
}
