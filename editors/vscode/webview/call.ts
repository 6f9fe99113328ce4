import { maxOutput, type EventOf } from '../src/protocol';
import { diffView, parseDiff } from './code';
import { element, icon, iconButton, post, spinner } from './dom';
import { lineCounts } from './files';
import { linkPlaces } from './markdown';

/** An edit with no more lines than this shows its diff at once. */
const maxOpenDiff = 16;

const marks = { done: 'check', failed: 'error', denied: 'circle-slash', stopped: 'stop-circle' };

const lastLines = (text: string, count: number) => text.split('\n').filter((line) => line.trim()).slice(-count);

/** The row of one tool call, from its start to its result. */
export class CallRow {
  private readonly mark = element('span.state', { role: 'img', ariaLabel: 'running' }, spinner());
  private readonly title = element('span.title');
  /** One line that is shown while the row is closed: the latest output, or why the call did not work. */
  private readonly glimpse = element('span.glimpse');
  private readonly output = element('pre.output', { tabIndex: 0 });
  private readonly opener = Object.assign(iconButton('go-to-file', 'Open the file', () => post({ type: 'open', ...this.place })), { hidden: true });
  private readonly summary = element('summary', {}, this.mark, this.title, this.glimpse, this.opener);
  readonly node = element('details.call.running', {}, this.summary, this.output);
  private name = '';
  private place = { path: '', line: 1 };
  private state: keyof typeof marks = 'done';

  constructor() {
    this.node.ontoggle = () => this.showEnd();
  }

  begin({ name, title, agent, paths = [] }: EventOf<'call'>): void {
    this.name = name;
    this.place.path = paths[0] ?? '';
    this.opener.hidden = paths.length !== 1;
    this.node.classList.toggle('nested', Boolean(agent));
    this.title.textContent = this.title.title = (agent ? `${agent}: ` : '') + (title ?? name);
  }

  print(text: string): void {
    const all = (this.output.textContent + text).slice(-maxOutput);
    this.output.textContent = all;
    this.glimpse.textContent = lastLines(all, 1).join();
    this.showEnd();
  }

  /** Without a result, the call was cut off. */
  finish(result?: EventOf<'result'>): void {
    const { text = '', diff, failed, denied, reason } = result ?? {};
    this.state = !result ? 'stopped' : denied ? 'denied' : failed ? 'failed' : 'done';
    this.node.classList.replace('running', this.state);
    this.showRunning(false);
    if (result) this.output.textContent = denied ? (reason ?? '') : text;
    // A command's result ends with its exit code.
    if (denied) this.glimpse.textContent = reason ? `Denied: ${reason}` : 'Denied';
    else if (failed) this.glimpse.textContent = this.isCommand ? lastLines(text, 2).reverse().join(' · ') : (text.replace(/^Error: /, '').split('\n')[0] ?? '');
    else this.glimpse.textContent = this.name === 'ask_user' ? text : '';
    this.showEnd();
    if (diff) this.showDiff(diff);
    this.whenOpen(() => linkPlaces(this.output));
  }

  /** A call that has ended still runs while its background command does. */
  showRunning(isRunning: boolean): void {
    this.mark.replaceChildren(isRunning ? spinner() : icon(marks[this.state]));
    this.mark.ariaLabel = isRunning ? 'running' : this.state;
  }

  private get isCommand(): boolean {
    return this.name === 'run_shell';
  }

  /** A command's verdict is at the end of its output. */
  private showEnd(): void {
    if (this.node.open && this.isCommand) this.output.scrollTop = this.output.scrollHeight;
  }

  private showDiff(diff: string): void {
    const lines = parseDiff(diff);
    this.place.line = lines.find(({ kind }) => kind === 'added' || kind === 'removed')?.number ?? 1;
    const count = (kind: string) => lines.filter((line) => line.kind === kind).length;
    this.title.after(lineCounts(count('added'), count('removed')));
    // One line says no more than the diff. Further lines are warnings, such as new errors.
    this.output.hidden = this.state === 'done' && !this.output.textContent.trim().includes('\n');
    this.node.open ||= lines.length <= maxOpenDiff;
    this.whenOpen(() => this.summary.after(diffView(lines)));
  }

  private whenOpen(draw: () => void): void {
    if (this.node.open) draw();
    else this.node.addEventListener('toggle', draw, { once: true });
  }
}
