import { lacksModel, maxOutput, type AgentEvent } from '../src/protocol';
import { element, icon, post } from './dom';
import { linkPlaces, MarkdownStream } from './markdown';

interface Call {
  row: HTMLDetailsElement;
  mark: HTMLElement;
  title: HTMLElement;
  /** The last line of the output, shown while the row is closed. */
  glimpse: HTMLElement;
  output: HTMLElement;
  edits: boolean;
}

const editTools = /edit|write|patch|replace|insert|delete/;

/** The conversation so far. An event touches only its own row. */
export class Transcript {
  readonly node = element('div.transcript', { role: 'log', ariaLabel: 'Conversation' });
  private readonly running = new Map<string, Call>();
  private stream?: { type: string; markdown: MarkdownStream };
  /** The rows of the reply that is arriving, which a restart takes back. */
  private reply: HTMLElement[] = [];
  private edited = false;
  private readonly undo = element('button.quiet.undo', { onclick: () => post({ type: 'command', name: 'undoTurn' }) }, icon('discard'), 'Undo these edits');

  take(event: AgentEvent): void {
    if (event.type === 'status' && !event.status.busy) [...this.running.keys()].forEach((id) => this.finish(id, 'failed'));
    if (event.type === 'status' || event.type === 'settled' || event.type === 'todos') return;
    if (event.agent && !['call', 'output', 'result', 'notice'].includes(event.type)) return;
    if (event.type === 'text' || event.type === 'reasoning') return this.write(event.type, event.text ?? '');
    if (event.type === 'output') return this.print(event.id, event.text ?? '');
    if (event.type === 'result') return this.finish(event.id, event.failed ? 'failed' : 'done', [event.text, event.diff].filter(Boolean).join('\n\n'));
    if (event.type === 'restart') this.reply.forEach((row) => row.remove());
    if (!event.agent) {
      this.stream?.markdown.finish();
      [this.stream, this.reply] = [undefined, []];
    }
    switch (event.type) {
      case 'session':
        this.running.clear();
        return this.node.replaceChildren();
      case 'user':
        return this.node.append(element('div.user', {}, event.text ?? ''));
      case 'start':
        this.edited = false;
        return this.undo.remove();
      case 'call':
        return this.begin(event);
      case 'notice':
        if (event.name === 'undo') this.undo.remove();
        return this.notice(event.failed ? 'warning' : 'info', event.text ?? '');
      case 'end':
        if (event.stop === 'cancelled') this.notice('debug-stop', 'Stopped');
        else if (event.error) this.notice('error', lacksModel(event.error) ? 'No model is set up yet. Send your message again to choose one.' : event.error);
        if (this.edited) this.node.append(this.undo);
    }
  }

  private write(type: 'text' | 'reasoning', text: string): void {
    if (this.stream?.type !== type) {
      this.stream?.markdown.finish();
      const body = element('div.markdown');
      const row = type === 'text' ? body : element('details.reasoning', {}, element('summary', {}, icon('lightbulb'), 'Reasoning'), body);
      this.stream = { type, markdown: new MarkdownStream(body) };
      this.reply.push(row);
      this.node.append(row);
    }
    this.stream.markdown.add(text);
  }

  private notice(kind: string, text: string): void {
    this.node.append(element(`div.notice.${kind}`, {}, icon(kind), element('span', {}, text.replace(/^[a-z](?=[a-z]* )/, (first) => first.toUpperCase()))));
  }

  private begin({ id, name, title, agent }: AgentEvent & { type: 'call' }): void {
    let call = this.running.get(id);
    if (!call) {
      const parts = { mark: icon('loading.codicon-modifier-spin'), title: element('span.title'), glimpse: element('span.glimpse'), output: element('pre') };
      const row = element('details.call', {}, element('summary', {}, parts.mark, parts.title, parts.glimpse), parts.output);
      this.running.set(id, (call = { ...parts, row, edits: editTools.test(name) && !/^(todo|mcp)_/.test(name) }));
      this.node.append(row);
    }
    call.title.textContent = call.title.title = (agent ? `${agent}: ` : '') + (title ?? name);
  }

  private print(id: string, text: string): void {
    const call = this.running.get(id);
    if (!call) return;
    const all = (call.output.textContent + text).slice(-maxOutput);
    call.output.textContent = all;
    call.glimpse.textContent = all.trimEnd().split('\n').at(-1) ?? '';
    if (call.row.open) call.output.scrollTop = call.output.scrollHeight;
  }

  private finish(id: string, state: 'done' | 'failed', text?: string): void {
    const call = this.running.get(id);
    if (!call) return;
    this.running.delete(id);
    this.edited ||= call.edits && state === 'done';
    call.row.classList.add(state);
    call.mark.replaceWith(Object.assign(icon(state === 'done' ? 'check' : 'close'), { ariaHidden: 'false', role: 'img', ariaLabel: state }));
    call.glimpse.remove();
    if (text !== undefined) call.output.textContent = text;
    call.row.addEventListener('toggle', () => linkPlaces(call.output), { once: true });
  }
}
