import hljs from 'highlight.js/lib/common';
import dart from 'highlight.js/lib/languages/dart';
import dockerfile from 'highlight.js/lib/languages/dockerfile';
import elixir from 'highlight.js/lib/languages/elixir';
import powershell from 'highlight.js/lib/languages/powershell';
import protobuf from 'highlight.js/lib/languages/protobuf';
import scala from 'highlight.js/lib/languages/scala';
import { element, icon, iconButton, post } from './dom';

for (const [name, grammar] of Object.entries({ dart, dockerfile, elixir, powershell, protobuf, scala })) hljs.registerLanguage(name, grammar);
hljs.registerAliases(['vue', 'svelte'], { languageName: 'xml' });

/** Longer code stays plain, since colouring it would hold up the view. */
const maxColoured = 20_000;
/** How many lines of a diff are drawn. The diff editor has them all. */
const maxDiffLines = 2000;

export const isLanguage = (name: string) => hljs.getLanguage(name) !== undefined;

/** Code in colour. The language is a name or a file extension. */
export function coloured(code: string, language: string): HTMLElement {
  if (!isLanguage(language) || code.length > maxColoured) return element('code', {}, code);
  return element('code', { innerHTML: hljs.highlight(code, { language, ignoreIllegals: true }).value }); // it escapes the code
}

/** A block of an answer, with its language, Copy and Insert. */
export function codeBlock(code: string, language: string): HTMLElement {
  const copy = iconButton('copy', 'Copy', () => void navigator.clipboard.writeText(code).then(() => {
    copy.replaceChildren(icon('check'));
    setTimeout(() => copy.replaceChildren(icon('copy')), 1500);
  }));
  const insert = iconButton('insert', 'Insert at the cursor', () => post({ type: 'insert', text: code }));
  return element('div.code', {}, element('header', {}, element('span', {}, language), insert, copy), element('pre', {}, coloured(code, language)));
}

interface DiffLine {
  kind: 'added' | 'removed' | 'same' | 'gap' | 'file' | 'rename' | 'note';
  text: string;
  language?: string;
  /** Where the line is in the new text, or would be. */
  number?: number;
}

/** Reads a unified diff, which may be cut short. Only a hunk's counts tell a removed "-- x" from a header. */
export function parseDiff(diff: string): DiffLine[] {
  const lines: DiffLine[] = [];
  let [language, sidesLeft, number] = ['', 0, 0];
  for (const text of diff.replace(/\n$/, '').split('\n')) {
    const kind = ({ '+': 'added', '-': 'removed', ' ': 'same' } as const)[text.charAt(0) as '+' | '-' | ' '] as DiffLine['kind'] | undefined;
    const hunk = /^@@ -\d+(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/.exec(text);
    if (kind && sidesLeft > 0) {
      sidesLeft -= kind === 'same' ? 2 : 1;
      lines.push({ kind, text: text.slice(1), language, number });
      if (kind !== 'removed') number++;
    } else if (hunk) {
      [sidesLeft, number] = [Number(hunk[1] ?? 1) + Number(hunk[3] ?? 1), Number(hunk[2])];
      if (!['file', 'rename'].includes(lines.at(-1)?.kind ?? '')) lines.push({ kind: 'gap', text: '⋯' });
    } else if (text.startsWith('+++ ')) {
      const name = text.replace(/^\+\+\+ "?b\/|"?\t?$/g, '');
      language = name.split(/[./]/).at(-1) ?? '';
      if (!lines.at(-1)?.text.endsWith(` → ${name}`)) lines.push({ kind: 'file', text: name });
    } else if (text.startsWith('rename to ')) {
      lines.push({ kind: 'rename', text: `${lines.pop()?.text.replace('rename from ', '')} → ${text.replace('rename to ', '')}` });
    } else if (text && !text.startsWith('--- ')) {
      lines.push({ kind: 'note', text });
    }
  }
  return lines;
}

/** Colours neighbouring lines together, since a comment or a string can span them. */
function colouredLines(texts: string[], language: string): HTMLElement[] {
  // A diff can start inside a /* comment */, whose lines begin with a star.
  const isInComment = /^\*(\s|\/|$)/.test(texts[0] ?? '') && coloured('/* */', language).querySelector('.hljs-comment') !== null;
  const open: string[] = [];
  return coloured([isInComment ? '/*' : '', ...texts].join('\n'), language).innerHTML.split('\n').map((html) => {
    const line = element('code', { innerHTML: open.join('') + html });
    for (const [tag] of html.matchAll(/<[^>]+>/g)) {
      if (tag === '</span>') open.pop();
      else open.push(tag);
    }
    return line;
  }).slice(1);
}

/** Splits a diff into runs of added or of removed lines. Any other line stands alone: context often holds only the end of a string. */
function runsOf(lines: DiffLine[]): DiffLine[][] {
  const runs: DiffLine[][] = [];
  for (const line of lines) {
    const run = runs.at(-1);
    if (run?.[0]?.kind === line.kind && (line.kind === 'added' || line.kind === 'removed')) run.push(line);
    else runs.push([line]);
  }
  return runs;
}

function runView(run: DiffLine[]): HTMLElement[] {
  const codes = colouredLines(run.map(({ text }) => text.trimStart().replaceAll('\r', '')), run[0]?.language ?? '');
  return run.map(({ kind, text }, index) => element(`div.line.${kind}`, {}, element('span.indent', {}, /^\s*/.exec(text)?.[0] ?? ''), codes[index] ?? ''));
}

/** A diff in colour. It names its files only if there are several. */
export function diffView(lines: DiffLine[]): HTMLElement {
  const isOneFile = lines.filter(({ kind }) => kind === 'file' || kind === 'rename').length < 2;
  const rows = runsOf(lines.slice(0, maxDiffLines).filter(({ kind }) => kind !== 'file' || !isOneFile)).flatMap(runView);
  if (lines.length > maxDiffLines) rows.push(element('div.line.note', {}, `${lines.length - maxDiffLines} more lines are not shown here. Click a file to see all of its changes.`));
  return element('pre.diff', { tabIndex: 0 }, ...rows);
}
