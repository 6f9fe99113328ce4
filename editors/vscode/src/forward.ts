// Passes the server's requests to the language providers of other extensions. VS Code merges
// those behind commands, so they count as one server, and its values are turned back into LSP's.

import { existsSync } from 'node:fs';
import * as vscode from 'vscode';
import { load, loaded, sync } from './documents';
import type { Server } from './server';

interface Params {
  textDocument?: { uri: string };
  position?: { line: number; character: number };
  newName?: string;
  item?: { data: number };
  arguments?: [request: string, { file: string }];
}
type Item = vscode.CallHierarchyItem | vscode.TypeHierarchyItem;
/** An entry of a WorkspaceEdit: a text edit, or an operation on a file. */
interface Step { uri?: vscode.Uri; edit?: vscode.TextEdit; from?: vscode.Uri; to?: vscode.Uri }

const tsserverRequest = 'typescript.tsserverRequest';

const commands: Record<string, string> = {
  'textDocument/definition': 'vscode.executeDefinitionProvider',
  'textDocument/references': 'vscode.executeReferenceProvider',
  'textDocument/implementation': 'vscode.executeImplementationProvider',
  'textDocument/hover': 'vscode.executeHoverProvider',
  'textDocument/rename': 'vscode.executeDocumentRenameProvider',
  'textDocument/prepareCallHierarchy': 'vscode.prepareCallHierarchy',
  'textDocument/prepareTypeHierarchy': 'vscode.prepareTypeHierarchy',
  'callHierarchy/incomingCalls': 'vscode.provideIncomingCalls',
  'callHierarchy/outgoingCalls': 'vscode.provideOutgoingCalls',
  'typeHierarchy/supertypes': 'vscode.provideSupertypes',
  'typeHierarchy/subtypes': 'vscode.provideSubtypes',
};

/** The items of a hierarchy work only as the objects that VS Code gave, so the latest are kept, by number. */
const items = new Map<number, Item>();
const maxItems = 1000;
let itemCount = 0;

export function forwardRequests(server: Server): vscode.Disposable {
  return server.onConnecting((client) => {
    client.onRequest('patchpal/servers', servers);
    client.onRequest('patchpal/forward', async ({ method, params }: { method: string; params: Params }) => {
      const result = await forward(method, params);
      await sync();
      return result ?? null;
    });
  });
}

async function servers(params: { uris: string[]; methods: string[] }): Promise<object[][]> {
  const uris = params.uris.map((uri) => vscode.Uri.parse(uri));
  await Promise.all(uris.filter((uri) => !loaded(uri)).map(load));
  await sync();
  const methods = params.methods.filter((method) => method in commands);
  return uris.map((uri) => {
    const language = loaded(uri)?.languageId;
    if (!language) return [];
    const busy = vscode.extensions.all.some(({ isActive, packageJSON }) =>
      !isActive && (packageJSON as { activationEvents?: string[] }).activationEvents?.includes(`onLanguage:${language}`));
    return [{ id: 0, name: "VS Code's language support", encoding: 'utf-16', busy, methods, commands: isCheckedByTypeScript(language) ? [tsserverRequest] : [] }];
  });
}

function isCheckedByTypeScript(language: string): boolean {
  const family = /^(typescript|javascript)(react)?$/.exec(language)?.[1];
  return family !== undefined && vscode.extensions.getExtension('vscode.typescript-language-features')?.isActive === true
    && vscode.workspace.getConfiguration(family).get('validate.enable', true);
}

async function forward(method: string, { textDocument, position, newName, item, arguments: given }: Params): Promise<unknown> {
  const { executeCommand } = vscode.commands;
  if (given) return executeCommand(tsserverRequest, given[0], { file: vscode.Uri.parse(given[1].file) });
  const command = commands[method];
  if (command && item) return toLSP(await executeCommand(command, items.get(item.data)));
  if (!command || !textDocument || !position) throw new Error(`${method} cannot be passed on`);
  const at = [vscode.Uri.parse(textDocument.uri), new vscode.Position(position.line, position.character)];
  if (newName !== undefined) return toWorkspaceEdit(await executeCommand(command, ...at, newName));
  const found = await executeCommand<unknown[] | undefined>(command, ...at);
  if (method === 'textDocument/hover') {
    return { contents: ((found ?? []) as vscode.Hover[]).flatMap(({ contents }) => contents.map((part) => (typeof part === 'string' ? part : part.value))) };
  }
  return method.includes('/prepare') ? (found as Item[] | undefined)?.map(keep) : toLSP(found);
}

function keep(item: Item): object {
  items.set(++itemCount, item);
  items.delete(itemCount - maxItems);
  return { data: itemCount };
}

/** VS Code's locations, links, items and calls have LSP's fields. Only URIs and ranges are written differently. */
function toLSP(value: unknown): unknown {
  if (value instanceof vscode.Uri) return value.toString();
  if (value instanceof vscode.Range) return { start: value.start, end: value.end };
  if (Array.isArray(value)) return value.map(toLSP);
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, toLSP(field)]));
}

function toWorkspaceEdit(edit: vscode.WorkspaceEdit | undefined): object | undefined {
  if (!edit) return undefined;
  // The public entries() hides the renames of files, and a rename without them would be half done.
  const steps = (edit as { _allEntries?(): Step[] })._allEntries?.();
  if (!steps) throw new Error('this version of VS Code does not show all of a rename');
  // VS Code puts the renames first, whatever order the provider gave. An edit of a file that exists now belongs before them.
  const comesFirst = ({ uri }: Step) => uri !== undefined && existsSync(uri.fsPath);
  const documentChanges = [...steps.filter(comesFirst), ...steps.filter((step) => !comesFirst(step))].map(({ uri, edit, from, to }) => {
    if (uri && edit instanceof vscode.TextEdit) return { textDocument: { uri: uri.toString() }, edits: [{ range: toLSP(edit.range), newText: edit.newText }] };
    return from && to ? { kind: 'rename', oldUri: from.toString(), newUri: to.toString() } : { kind: to ? 'create' : 'delete' };
  });
  return { documentChanges };
}
