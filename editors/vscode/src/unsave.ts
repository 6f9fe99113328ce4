// VS Code checks no version when it saves or deletes, so typing can slip in after our last check. These take back what that did.

import { chmodSync, readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import * as vscode from 'vscode';
import { editorOf } from './documents';

/** Puts other bytes in the file of a document that was just saved, and leaves its text as unsaved work. */
export async function unsave(document: vscode.TextDocument, bytes: Buffer, isWanted: () => boolean): Promise<void> {
  // After a change, or VS Code would reload the buffer. Before the server hears of it, or it would take the buffer for saved.
  const listener = vscode.workspace.onDidChangeTextDocument((event) => {
    if (event.document !== document || event.contentChanges.length === 0 || isWanted()) return;
    listener.dispose();
    stepOverSavedState(document, bytes);
    const { atime, mtime } = statSync(document.fileName);
    writeFileSync(document.fileName, bytes);
    utimesSync(document.fileName, atime, mtime); // a later time would make the next save a conflict
  });
  // Only an editor's edit can replace a character by itself. It is refused if the user has typed, which does as well.
  const editor = editorOf(document);
  const first = new vscode.Range(0, 0, 0, /^./u.exec(document.lineAt(0).text)?.[0].length ?? 0);
  const range = first.isEmpty ? document.lineAt(0).rangeIncludingLineBreak : first;
  // A document that is out of sight gets a space, and loses it again.
  const [insertion, deletion] = [new vscode.WorkspaceEdit(), new vscode.WorkspaceEdit()];
  insertion.insert(document.uri, range.start, ' ');
  deletion.delete(document.uri, new vscode.Range(0, 0, 0, 1));
  try {
    if (editor) await editor.edit((edit) => edit.replace(range, document.getText(range)));
    else if (!document.isClosed && (await vscode.workspace.applyEdit(insertion))) await vscode.workspace.applyEdit(deletion);
  } finally {
    listener.dispose();
  }
}

/** Undo can still reach the text that VS Code takes for saved, whose tab would close without a question. */
function stepOverSavedState(document: vscode.TextDocument, bytes: Buffer): void {
  let step: vscode.TextDocumentChangeReason | undefined;
  const listener = vscode.workspace.onDidChangeTextDocument((event) => {
    if (event.document !== document) return;
    if (event.contentChanges.length > 0) step = event.reason;
    else if (document.isDirty) return;
    else if (!step || !readFileSync(document.fileName).equals(bytes)) listener.dispose(); // it is really saved, or reverted
    else void vscode.commands.executeCommand(step === vscode.TextDocumentChangeReason.Undo ? 'undo' : 'redo');
  });
}

/** Brings back a deleted file, with its document's last text as unsaved work. */
export async function undelete(document: vscode.TextDocument, bytes: Buffer, mode: number, editor?: vscode.TextEditor): Promise<void> {
  const [{ uri, fileName }, text] = [document, document.getText()];
  if (document.isDirty) return writeFileSync(fileName, bytes, { flag: 'wx', mode }); // its tab has stayed
  const [creation, typing] = [new vscode.WorkspaceEdit(), new vscode.WorkspaceEdit()];
  creation.createFile(uri, { contents: bytes, ignoreIfExists: true });
  await vscode.workspace.applyEdit(creation);
  typing.replace(uri, new vscode.Range(0, 0, (await vscode.workspace.openTextDocument(uri)).lineCount, 0), text);
  await vscode.workspace.applyEdit(typing);
  chmodSync(fileName, mode);
  await vscode.window.showTextDocument(uri, { preview: false, viewColumn: editor?.viewColumn, selection: editor?.selection });
}
