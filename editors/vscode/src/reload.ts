import { existsSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import * as vscode from 'vscode';
import { digest, load, loaded, onDisk, shows, sync, tabs } from './documents';
import type { Server } from './server';

/** How long a reload waits for VS Code's file watcher, in milliseconds. */
const reloadWait = 1500;

/** The texts that VS Code did not load in time. It watches only some files, so none is waited for twice. */
const missed = new WeakMap<vscode.TextDocument, string>();

/**
 * Answers patchpal/reload. VS Code reloads a clean buffer by itself, so this only waits for that.
 * Its Revert command would drop a keystroke that came at the same moment.
 */
export async function reload({ uris }: { uris?: string[] }): Promise<null> {
  const written = uris?.map((uri) => vscode.Uri.parse(uri));
  const documents = written?.flatMap((uri) => loaded(uri) ?? []) ?? vscode.workspace.textDocuments;
  const even = (text: string) => text.replace(/\r\n?/g, '\n');
  const deadline = Date.now() + reloadWait;
  await Promise.all(documents.filter((document) => document.uri.scheme === 'file' && !document.isDirty).map(async (document) => {
    const version = document.version;
    const text = await onDisk(document.uri);
    // In a file that is not UTF-8, a difference would prove nothing.
    if (text === undefined || (!uris && text.includes('\uFFFD')) || even(text) === even(document.getText()) || missed.get(document) === digest(text)) return;
    while (document.version === version && !document.isClosed && Date.now() < deadline) await setTimeout(10);
    if (document.version === version) missed.set(document, digest(text));
  }));
  await Promise.all(written?.map(follow) ?? []);
  await sync();
  return null;
}

/** Loads a file that the server wrote, so that other language servers check it, or closes the hidden tabs of one that it deleted. */
async function follow(uri: vscode.Uri): Promise<unknown> {
  if (existsSync(uri.fsPath)) return load(uri);
  return vscode.window.tabGroups.close(tabs().filter((tab) => shows(tab, uri) && !tab.isActive && !tab.isDirty), true);
}

/** VS Code keeps the document of a deleted file for a while. A server that starts meanwhile would take its text for unsaved work. */
export function reportDeletedFiles(server: Server): void {
  server.middleware.didOpen = async (document, next) => {
    await next(document);
    if (document.uri.scheme !== 'file' || existsSync(document.fileName)) return;
    const report = async () => {
      const client = await server.client();
      await sync(); // a document that is restored from a backup is marked as dirty a moment after it opens
      if (!document.isDirty) await client.sendNotification('patchpal/deleted', { uri: document.uri.toString() });
    };
    report().catch(() => {}); // the next server is told in its turn
  };
}
