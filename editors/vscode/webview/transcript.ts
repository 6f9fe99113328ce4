import type { AgentEvent, EventOf } from '../src/protocol';
import { CallRow } from './call';
import { button, command, element, icon } from './dom';
import { MarkdownStream } from './markdown';
import { changesRow, errorRow, noticeRow, userRow, waysForward } from './rows';

/** The conversation so far, live or replayed. An event touches only its own row. */
export class Transcript {
  readonly node = element('div.transcript', { role: 'log', ariaLabel: 'Conversation' });
  private readonly running = new Map<string, CallRow>();
  /** The calls that started background commands, and the notices that a later one may replace, by id. */
  private readonly jobs = new Map<string, CallRow>();
  private readonly notices = new Map<string, HTMLElement>();
  private stream?: { type: string; markdown: MarkdownStream };
  /** The rows of the reply that is arriving, which a restart takes back. */
  private reply: HTMLElement[] = [];
  private isInTurn = false;
  /** Whether the model was at work in this turn. A failed command such as "/mode x" has nothing to retry. */
  private canRetry = false;
  private ways?: HTMLElement;
  /** Undo and Redo act on the latest step, so there is one of each, and it moves along. */
  private readonly turnActions = element('span.actions', {}, button('quiet', command('reviewChanges'), 'Review'), button('quiet.undo', command('undoTurn'), 'Undo'));
  private readonly redo = button('quiet.link.redo', command('redoTurn'), icon('redo'), 'Redo');
  private readonly undoAgain = button('quiet.link.undo', command('undoTurn'), icon('discard'), 'Undo the last turn');

  take(event: AgentEvent): void {
    if (event.agent && !['call', 'output', 'result', 'notice'].includes(event.type)) return;
    switch (event.type) {
      case 'text':
      case 'reasoning':
        if (event.name === 'undo' || event.name === 'redo') return this.notice({ ...event, type: 'notice' });
        return this.write(event.type, event.text ?? '');
      case 'restart':
        this.reply.forEach((row) => row.remove());
        return this.endReply();
      case 'session':
        this.endReply();
        [this.running, this.jobs, this.notices].forEach((rows) => rows.clear());
        this.isInTurn = this.canRetry = false;
        return this.node.replaceChildren();
      case 'user':
        if (!this.isInTurn) this.canRetry = event.turn !== undefined;
        return this.add(userRow(event));
      case 'start':
        this.isInTurn = true;
        return this.ways?.remove();
      case 'call':
        return this.begin(event);
      case 'output':
        return this.running.get(event.id)?.print(event.text ?? '');
      case 'result':
        return this.finish(event);
      case 'jobs':
        return this.jobs.forEach((row, id) => row.showRunning(event.jobs?.some((job) => job.id === id) ?? false));
      case 'notice':
        return this.notice(event);
      case 'end':
        return this.endTurn(event);
    }
  }

  private add(row: HTMLElement): void {
    this.endReply();
    this.node.append(row);
  }

  private endReply(): void {
    this.stream?.markdown.finish();
    [this.stream, this.reply] = [undefined, []];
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

  private begin(event: EventOf<'call'>): void {
    const row = this.running.get(event.id) ?? new CallRow();
    if (!this.running.has(event.id)) this.add(row.node);
    this.running.set(event.id, row);
    row.begin(event);
  }

  private finish(event: EventOf<'result'>): void {
    const row = this.running.get(event.id);
    this.running.delete(event.id);
    row?.finish(event);
    if (row && event.job) this.jobs.set(event.job, row);
  }

  private notice({ id, name, text = '', failed, branch }: EventOf<'notice'>): void {
    // After an undo, the last turn may be any earlier one, so Undo does not return to a list of files.
    const offer = name === 'undo' ? this.redo : name === 'redo' && !this.turnActions.isConnected ? this.undoAgain : '';
    if (offer) this.withdrawOffers();
    const row = noticeRow(failed ? 'warning' : 'info', text, offer, branch ? button('quiet.link', command('openConversation', branch), icon('history'), 'Open the old conversation') : '');
    const earlier = id && this.notices.get(id);
    if (earlier) earlier.replaceWith(row);
    else this.add(row);
    if (id) this.notices.set(id, row);
  }

  private withdrawOffers(): void {
    [this.turnActions, this.redo, this.undoAgain].forEach((offer) => offer.remove());
  }

  private endTurn(event: EventOf<'end'>): void {
    const { stop, error, files, more = 0 } = event;
    this.endReply();
    this.running.forEach((row) => row.finish());
    this.running.clear();
    this.isInTurn = false;
    if (files) {
      this.withdrawOffers();
      this.add(changesRow(files, more, this.turnActions));
    }
    this.canRetry &&= error !== undefined;
    this.ways = this.canRetry ? waysForward(event) : undefined;
    if (stop === 'cancelled') this.add(noticeRow('stop-circle', 'Stopped'));
    else if (error) this.add(errorRow(error, this.ways ?? ''));
  }
}
