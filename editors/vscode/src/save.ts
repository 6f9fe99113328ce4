import { readFile } from 'node:fs/promises';
import * as vscode from 'vscode';
import { digest, editorOf, isActive, loaded, onDisk, sync } from './documents';
import { describe } from './messages';
import { unsave } from './unsave';

/** Answers patchpal/save. */
export async function save({ files }: { files: { uri: string; sha256?: string }[] }) {
  const results = [];
  for (const { uri, sha256 } of files) {
    try {
      results.push({ uri, saved: await saveFile(vscode.Uri.parse(uri), sha256) });
    } catch (error) {
      results.push({ uri, saved: false, error: describe(error) });
    }
  }
  await sync();
  return { files: results };
}

async function saveFile(uri: vscode.Uri, sha256?: string): Promise<boolean> {
  await sync();
  const document = loaded(uri);
  const isMeant = (text?: string) => text !== undefined && (!sha256 || digest(text) === sha256);
  if (document?.isUntitled) return false;
  if (!document?.isDirty) return isMeant(await onDisk(uri));
  if (!isMeant(document.getText())) return false;

  const version = document.version;
  const isLeft = () => document.isDirty && document.version === version;
  // A tab is never activated to be saved: auto-save would take that for a change of focus, and save what the user is typing.
  if (isActive(uri)) await saveActive(document, sha256);
  if (isLeft() && !isActive(uri)) {
    if (sha256) throw new Error('its tab is no longer the active one, and saving it would run the save hooks');
    await document.save(); // the user has agreed, so it is their own save, with their hooks
  }
  if (isLeft()) throw new Error(`VS Code could not save ${vscode.workspace.asRelativePath(uri)}`);
  return sha256 ? isMeant(await onDisk(uri)) : true;
}

/**
 * The one command that skips save hooks takes no document and no version. It saves what is active,
 * focused or selected when it arrives, so whatever else it saved is taken back out of the files.
 */
async function saveActive(document: vscode.TextDocument, sha256?: string): Promise<void> {
  const atRisk = vscode.workspace.textDocuments.filter((other) => other.uri.scheme === 'file' && (other.isDirty || editorOf(other)));
  const before = new Map(await Promise.all(atRisk.map(async (other) => [other, await readFile(other.fileName).catch(() => undefined)] as const)));
  const [text, version] = [document.getText(), document.version];
  if (sha256 && digest(text) !== sha256) return;

  const [saved, savedByUser] = [new Set<vscode.TextDocument>(), new Set<vscode.TextDocument>()];
  const listeners = vscode.Disposable.from(
    vscode.workspace.onDidSaveTextDocument((other) => saved.add(other)),
    vscode.workspace.onWillSaveTextDocument((event) => savedByUser.add(event.document)), // a hook, which ours skips
  );
  try {
    await vscode.commands.executeCommand('workbench.action.files.saveWithoutFormatting');
    for (const [other, old] of before) {
      if (!saved.has(other) || (other === document && (!sha256 || document.version === version))) continue;
      const now = await readFile(other.fileName);
      const mark = now.toString('utf8', 0, 3) === '\uFEFF' ? '\uFEFF' : '';
      const right = other === document ? Buffer.from(mark + text) : old;
      if (right && !right.equals(now) && !savedByUser.has(other)) await unsave(other, right, () => savedByUser.has(other));
    }
  } finally {
    listeners.dispose();
  }
}
