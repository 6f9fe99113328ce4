import * as vscode from 'vscode';
import type { Conversation } from './conversation';
import { asRange } from './documents';
import { inert } from './messages';
import type { EventOf, Outcome, Prompt } from './protocol';

/** How much of the model's words the message that nothing was changed quotes, in characters. */
const maxQuoted = 300;

/** Marks a selection, and says something at the end of its first line, until the result is disposed. */
function markSelection({ uri, range }: Prompt, text: string): vscode.Disposable {
  const selection = range ? asRange(range) : new vscode.Range(0, 0, 0, 0);
  const lineEnd = new vscode.Position(selection.start.line, Number.MAX_SAFE_INTEGER);
  const tint = vscode.window.createTextEditorDecorationType({ backgroundColor: new vscode.ThemeColor('editor.wordHighlightStrongBackground') });
  const label = vscode.window.createTextEditorDecorationType({
    after: { contentText: text, margin: '0 0 0 3ch', fontStyle: 'italic', color: new vscode.ThemeColor('textLink.foreground') },
  });
  function draw(): void {
    for (const editor of vscode.window.visibleTextEditors.filter(({ document }) => document.uri.toString() === uri)) {
      editor.setDecorations(tint, [selection]);
      editor.setDecorations(label, [new vscode.Range(lineEnd, lineEnd)]);
    }
  }
  draw();
  return vscode.Disposable.from(tint, label, vscode.window.onDidChangeVisibleTextEditors(draw));
}

/** Runs an inline edit to its end, and shows at the selection how it is going. */
export async function runQuickEdit(conversation: Conversation, prompt: Prompt): Promise<Outcome> {
  const working = 'PatchPal is editing…';
  let mark = markSelection(prompt, conversation.status?.busy ? 'PatchPal: queued until the running turn ends' : working);
  let [began, denied] = [false, false];
  let end: EventOf<'end'> | undefined;
  const listener = conversation.onLiveEvent((event) => {
    if (!began && event.type === 'user' && event.turn && event.text === prompt.prompt) {
      began = true;
      mark.dispose();
      mark = markSelection(prompt, working);
    }
    if (began && event.type === 'result') denied ||= event.denied === true;
    if (began && event.type === 'end') end ??= event;
  });
  try {
    const outcome = await conversation.send<Outcome>({ ...prompt, wait: true });
    if (end?.stop === 'done' && !end.files && !denied) void sayUnchanged(outcome.text.trim());
    return outcome;
  } finally {
    listener.dispose();
    mark.dispose();
  }
}

async function sayUnchanged(words: string): Promise<void> {
  const quote = words.length > maxQuoted ? `${words.slice(0, maxQuoted)}…` : words;
  if (await vscode.window.showInformationMessage(`PatchPal changed nothing. ${inert(quote)}`, 'Open Chat')) await vscode.commands.executeCommand('patchpal.openChat');
}
