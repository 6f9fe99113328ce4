import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { setImmediate } from 'node:timers/promises';
import * as vscode from 'vscode';
import type { Range } from './protocol';

export const asRange = ({ start, end }: Range) => new vscode.Range(start.line, start.character, end.line, end.character);

export const digest = (text: string) => createHash('sha256').update(text).digest('hex');

export const loaded = (uri: vscode.Uri) => vscode.workspace.textDocuments.find((document) => document.uri.toString() === uri.toString());

/** Loads a text file of the workspace, without a tab. Not one that VS Code would decode otherwise than the server, which would take it for unsaved work. */
export async function load(uri: vscode.Uri): Promise<void> {
  const settings = vscode.workspace.getConfiguration('files', uri);
  if (!vscode.workspace.getWorkspaceFolder(uri) || !settings.get('encoding', 'utf8').startsWith('utf8')) return;
  const bytes = await readFile(uri.fsPath).catch(() => undefined);
  if (!bytes) return;
  // Without a byte order mark VS Code guesses. It even reads a binary file as UTF-16 if the zero bytes happen to fit.
  const hasMark = ['fffe', 'feff'].includes(bytes.toString('hex', 0, 2));
  if (!hasMark && (bytes.includes(0) || (settings.get('autoGuessEncoding') && !isUtf8(bytes)))) return;
  await vscode.workspace.openTextDocument(uri).then(undefined, () => {});
}

/** A file's text without its byte order mark, or undefined if it cannot be read. */
export const onDisk = (uri: vscode.Uri) => readFile(uri.fsPath).then((bytes) => new TextDecoder().decode(bytes), () => undefined);

/** Resolves once all that the user has typed so far is on its way to the server. */
export async function sync(): Promise<void> {
  await vscode.commands.executeCommand('noop'); // the window's earlier changes arrive before its reply
  await setImmediate(); // the client library sends each one a few promises later
}

export const tabs = () => vscode.window.tabGroups.all.flatMap((group) => group.tabs);

export const shows = (tab: vscode.Tab | undefined, uri: vscode.Uri) =>
  tab?.input instanceof vscode.TabInputText && tab.input.uri.toString() === uri.toString();

export const isActive = (uri: vscode.Uri) => shows(vscode.window.tabGroups.activeTabGroup.activeTab, uri);

export const editorOf = (document: vscode.TextDocument) => vscode.window.visibleTextEditors.find((editor) => editor.document === document);

/** Whether opening another editor could make auto-save write, and so trim or format, what the user is typing. */
export function savesOnFocusChange(): boolean {
  const document = vscode.window.activeTextEditor?.document;
  return document?.isDirty === true && vscode.workspace.getConfiguration('files', document).get('autoSave') === 'onFocusChange';
}

/** Why a file may not be changed, if `files.readonlyInclude` locks it. VS Code enforces that only against typing. */
export function lockOn(uri: vscode.Uri): string | undefined {
  const folder = vscode.workspace.getWorkspaceFolder(uri);
  const file = { uri, languageId: '' } as vscode.TextDocument;
  const listed = (key: string) => Object.entries(vscode.workspace.getConfiguration('files', uri).get<object>(key, {})).some(([glob, on]) =>
    on && [glob, folder ? new vscode.RelativePattern(folder, glob) : glob].some((pattern) => vscode.languages.match({ pattern }, file) > 0));
  return listed('readonlyInclude') && !listed('readonlyExclude') ? "the user's files.readonlyInclude setting makes it read-only" : undefined;
}
