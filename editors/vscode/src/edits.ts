import { existsSync } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import * as vscode from 'vscode';
import { DeleteFile, ErrorCodes, RenameFile, ResponseError, TextDocumentEdit, type ApplyWorkspaceEditParams, type ApplyWorkspaceEditResult } from 'vscode-languageclient/node';
import { asRange, digest, editorOf, isActive, load, loaded, lockOn, onDisk, shows, sync, tabs } from './documents';
import { undelete } from './unsave';

/** The answer that has the server write a file itself. */
const leaveToServer = () => new ResponseError(ErrorCodes.MethodNotFound, 'the editor cannot write this file exactly');

/** Answers patchpal/willWrite. A document that is loaded first gets the change as a step of its own undo. */
export async function willWrite(params: { uri: string; rewrites: boolean }): Promise<{ refusal?: string }> {
  const uri = vscode.Uri.parse(params.uri);
  if (params.rewrites) await load(uri);
  await sync();
  return { refusal: lockOn(uri) };
}

/** Answers workspace/applyEdit. Each request changes one document, and only if its text is the base. */
export async function applyEdit(params: ApplyWorkspaceEditParams & { patchpal?: { base: string } }): Promise<ApplyWorkspaceEditResult> {
  const base = params.patchpal?.base;
  const change = params.edit.documentChanges?.at(-1);
  if (RenameFile.is(change)) return rename(vscode.Uri.parse(change.oldUri), vscode.Uri.parse(change.newUri));
  if (!DeleteFile.is(change) && !TextDocumentEdit.is(change)) return { applied: false };
  const uri = vscode.Uri.parse(DeleteFile.is(change) ? change.uri : change.textDocument.uri);
  if (lockOn(uri)) return { applied: false, failureReason: lockOn(uri) };
  const applied = await (DeleteFile.is(change) ? remove(uri, base) : rewrite(uri, change, base));
  await sync();
  return applied ? { applied } : { applied, failureReason: 'the file has changed meanwhile' };
}

async function rewrite(uri: vscode.Uri, change: TextDocumentEdit, base?: string): Promise<boolean> {
  const edits = change.edits.flatMap((edit) => ('newText' in edit ? [new vscode.TextEdit(asRange(edit.range), edit.newText)] : []));
  const stored = await onDisk(uri);
  const document = loaded(uri);
  if (!document || !carries(document, stored, edits)) throw leaveToServer();
  // No await may come between this check and the edit. VS Code stamps the edit with the version
  // that was checked, and refuses it if the window has seen a keystroke since.
  if (digest(document.getText()) !== base) return false;
  const edit = new vscode.WorkspaceEdit();
  edit.set(uri, edits);
  return vscode.workspace.applyEdit(edit);
}

/** Whether an edit should go through the buffer. With unsaved work in it, there is no other way. */
function carries(document: vscode.TextDocument, stored: string | undefined, edits: vscode.TextEdit[]): boolean {
  if (document.isDirty || document.isUntitled) return true;
  const otherEnding = document.eol === vscode.EndOfLine.CRLF ? /(?<!\r)\n/ : /\r/;
  return stored === document.getText() // or the save would conflict
    && (document.lineCount > 1 || !edits.some(({ newText }) => otherEnding.test(newText))) // one line has the default ending
    && isActive(document.uri); // no other tab can be saved without hooks
}

/** VS Code drops what is typed while it deletes a file. So it deletes only one with unsaved work, whose buffer has to go. */
async function remove(uri: vscode.Uri, base?: string): Promise<boolean> {
  const [bytes, stats] = await Promise.all([readFile(uri.fsPath), stat(uri.fsPath)]).catch(() => []);
  const document = loaded(uri);
  if (!document?.isDirty) throw leaveToServer();
  if (digest(document.getText()) !== base) return false;
  const editor = editorOf(document);
  const edit = new vscode.WorkspaceEdit();
  // A deletion has no version of its own, so an empty edit goes first, to be refused if it is stale.
  edit.insert(uri, new vscode.Position(0, 0), '');
  edit.deleteFile(uri, { ignoreIfNotExists: true });
  if (!(await vscode.workspace.applyEdit(edit))) return false;
  await sync();
  if (digest(document.getText()) === base) return true;
  if (bytes) await undelete(document, bytes, stats.mode, editor);
  return false;
}

/** Moves a file that has a tab. VS Code takes the tab and its unsaved text along. */
async function rename(from: vscode.Uri, to: vscode.Uri): Promise<ApplyWorkspaceEditResult> {
  const [document, failureReason] = [loaded(from), lockOn(from) ?? lockOn(to)];
  if (failureReason) return { applied: false, failureReason };
  if (!document || !existsSync(from.fsPath) || !(document.isDirty || tabs().some((tab) => shows(tab, from)))) throw leaveToServer();
  const edit = new vscode.WorkspaceEdit();
  edit.renameFile(from, to);
  const before = document.getText();
  if (!(await vscode.workspace.applyEdit(edit))) return { applied: false };
  const moved = await vscode.workspace.openTextDocument(to);
  await sync();
  // VS Code copies the text before it moves the file, so what was typed during the move is only in the old document.
  if (document.getText() !== before && moved.getText() === before) {
    const typing = new vscode.WorkspaceEdit();
    typing.replace(to, new vscode.Range(0, 0, moved.lineCount, 0), document.getText());
    await vscode.workspace.applyEdit(typing);
    await sync();
  }
  return { applied: true };
}
