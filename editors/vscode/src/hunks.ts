import * as vscode from 'vscode';
import { keyOf } from './changes';
import { asRange } from './documents';
import { oncePerClick, register } from './messages';
import { plural, type Hunk } from './protocol';
import type { Server } from './server';

/** How much of a hunk's old text its hover shows, in characters. */
const maxHover = 4000;
/** How many removed lines a file shows in place. VS Code makes a style rule for each. */
const maxGhosts = 500;
const maxGhostLength = 200;

const color = (id: string) => new vscode.ThemeColor(id);
const lineEnd = (line: number) => new vscode.Position(line, Number.MAX_SAFE_INTEGER);

/** An extension cannot put lines between an editor's own, so each removed line stands at the end of the line that replaced it. */
function ghostsOf({ range: { start, end }, old }: Hunk): vscode.DecorationOptions[] {
  const removed = old.split('\n').map((line) => line.trim().slice(0, maxGhostLength)).filter(Boolean);
  const room = Math.max(end.line - start.line, 1);
  const first = end.line > start.line ? start.line : Math.max(start.line - 1, 0);
  return removed.slice(0, room).map((text, index) => {
    const rest = index === room - 1 && removed.length > room ? `  … and ${plural(removed.length - room, 'more line')}` : '';
    return { range: new vscode.Range(lineEnd(first + index), lineEnd(first + index)), renderOptions: { after: { contentText: text + rest } } };
  });
}

function highlightOf({ range: { start, end }, old }: Hunk): vscode.DecorationOptions {
  // An indented block has no fence for the text to break out of.
  const block = old.slice(0, maxHover).trimEnd().replace(/^/gm, '    ');
  return {
    range: new vscode.Range(new vscode.Position(start.line, 0), lineEnd(Math.max(start.line, end.line - 1))),
    hoverMessage: old ? new vscode.MarkdownString(`Before PatchPal's change:\n\n${block}`) : undefined,
  };
}

/** Draws the agent's pending changes in the editors, and steps through them. */
export function showHunks(server: Server): vscode.Disposable {
  const files = new Map<string, Hunk[]>();
  const changed = new vscode.EventEmitter<void>();
  const decoration = (ruler: string, look: vscode.DecorationRenderOptions) => vscode.window.createTextEditorDecorationType({
    ...look, isWholeLine: true, overviewRulerColor: color(`editorOverviewRuler.${ruler}`), overviewRulerLane: vscode.OverviewRulerLane.Left,
  });
  // High contrast themes have no colour for inserted lines, so there is a bar too.
  const added = decoration('addedForeground', {
    backgroundColor: color('diffEditor.insertedLineBackground'), borderStyle: 'solid', borderWidth: '0 0 0 2px', borderColor: color('editorGutter.addedBackground'),
  });
  const removed = decoration('deletedForeground', { borderStyle: 'dashed', borderWidth: '1px 0 0 0', borderColor: color('editorGutter.deletedBackground') });
  const ghost = vscode.window.createTextEditorDecorationType({
    after: { margin: '0 0 0 3ch', color: color('descriptionForeground'), backgroundColor: color('diffEditor.removedTextBackground'), textDecoration: 'line-through' },
  });
  const hunksOf = (document: vscode.TextDocument) => files.get(document.uri.toString()) ?? [];

  function decorate(editor: vscode.TextEditor): void {
    const hunks = editor.viewColumn ? hunksOf(editor.document) : []; // a side of a diff has no column, and marks changes itself
    editor.setDecorations(added, hunks.filter(({ range }) => !asRange(range).isEmpty).map(highlightOf));
    editor.setDecorations(removed, hunks.filter(({ range }) => asRange(range).isEmpty).map(highlightOf));
    editor.setDecorations(ghost, hunks.flatMap(ghostsOf).slice(0, maxGhosts));
  }

  function redraw(): void {
    vscode.window.visibleTextEditors.forEach(decorate);
    changed.fire();
  }

  function provideCodeLenses(document: vscode.TextDocument): vscode.CodeLens[] {
    const uri = document.uri.toString();
    return hunksOf(document).flatMap(({ id, range }) => {
      const line = document.validateRange(new vscode.Range(range.start.line, 0, range.start.line, 0));
      return [
        new vscode.CodeLens(line, { title: 'Keep', command: 'patchpal.keepLens', arguments: [uri, id] }),
        new vscode.CodeLens(line, { title: 'Revert', command: 'patchpal.revertLens', arguments: [uri, id] }),
        new vscode.CodeLens(line, { title: 'Compare', command: 'patchpal.compareFile', arguments: [uri] }),
      ];
    });
  }

  /** A lens can outlast its hunk by a moment. */
  const onLens = (command: string) => oncePerClick(async (uri: string, id: string) => {
    if (files.get(uri)?.some((hunk) => hunk.id === id)) await server.command(command, { uri, id });
  });

  /** Goes to the next hunk or the one before, across files and round the end. */
  async function step(direction: 1 | -1): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    const [here, cursor] = [editor?.document.uri.toString() ?? '', editor?.selection.active.line ?? 0];
    const places = [...files.keys()].sort().flatMap((uri) => (files.get(uri) ?? []).map(({ range }) => ({ uri, line: range.start.line })));
    // Lines that were removed from the end lie one past the last line, where no cursor can go.
    const lastLine = (editor?.document.lineCount ?? 1) - 1;
    const side = ({ uri, line }: (typeof places)[number]) => (uri === here ? Math.sign(Math.min(line, lastLine) - cursor) : uri > here ? 1 : -1);
    if (direction < 0) places.reverse();
    const place = places.find((other) => side(other) === direction) ?? places[0];
    if (!place) return;
    const selection = new vscode.Range(place.line, 0, place.line, 0);
    const shown = editor && place.uri === here ? editor : await vscode.window.showTextDocument(vscode.Uri.parse(place.uri));
    shown.selection = new vscode.Selection(selection.start, selection.end);
    shown.revealRange(selection, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
  }

  /** Acts on the hunk at the cursor and goes to the next. Anywhere else, it only goes to the next. */
  const atCursor = (command: string) => async () => {
    const editor = vscode.window.activeTextEditor;
    if (!editor) return;
    const { line } = editor.selection.active;
    const touches = ({ range: { start, end } }: Hunk) => (start.line === end.line ? line === start.line || line === start.line - 1 : line >= start.line && line < end.line);
    const hunk = hunksOf(editor.document).findLast(touches);
    if (hunk) await server.command(command, { uri: editor.document.uri.toString(), id: hunk.id });
    await step(1);
  };

  return vscode.Disposable.from(
    added,
    removed,
    ghost,
    server.onConnecting((client) => client.onNotification('patchpal/hunks', ({ uri, hunks }: { uri: string; hunks: Hunk[] }) => {
      if (hunks.length > 0) files.set(keyOf(uri), hunks);
      else files.delete(keyOf(uri));
      redraw();
    })),
    server.onStopped(() => {
      files.clear();
      redraw();
    }),
    vscode.window.onDidChangeVisibleTextEditors((editors) => editors.forEach(decorate)),
    vscode.languages.registerCodeLensProvider([{ scheme: 'file' }, { scheme: 'untitled' }], { provideCodeLenses, onDidChangeCodeLenses: changed.event }),
    register({
      keepLens: onLens('keepHunk'),
      revertLens: onLens('revertHunk'),
      keepChange: atCursor('keepHunk'),
      revertChange: atCursor('revertHunk'),
      nextChange: () => step(1),
      previousChange: () => step(-1),
    }),
  );
}
