import * as vscode from 'vscode';
import { complain, describe, inert } from './messages';
import { maxOutput, type AgentEvent, type Prompt, type Session, type Sessions, type Status } from './protocol';
import type { Server } from './server';

/** The current conversation: its events so far, and its return after a reload or a crash. */
export class Conversation {
  status?: Status;
  /** What a chat view that starts empty needs. Deltas are joined. */
  past: AgentEvent[] = [];
  private readonly heard = new vscode.EventEmitter<AgentEvent[]>();
  /** The events of this conversation, and the dialogs of any. */
  readonly onEvents = this.heard.event;
  private readonly happened = new vscode.EventEmitter<AgentEvent>();
  /** The events of this conversation as they happen, without those of a replay. */
  readonly onLiveEvent = this.happened.event;
  id?: string;
  /** The prompt that was sent last, and the conversation that it went to. */
  private last?: { prompt: Prompt; session?: string };
  /** A replay starts with a session event, and ends with a status. */
  private isReplaying = false;
  private resumed = Promise.resolve();
  /** Choices that last as long as the window, by the command that makes them. */
  private readonly choices = new Map<string, object>();

  constructor(private readonly server: Server, private readonly memory: vscode.Memento) {
    server.onConnecting((client) => client.onNotification('patchpal/event', ({ events }: { events: AgentEvent[] }) => this.take(events)));
    server.onStarted(() => (this.resumed = this.resume().catch(complain)));
    server.onStopped(() => {
      const session = this.id;
      if (session) this.take([{ type: 'jobs', session }]);
      if (session && this.status?.busy) {
        // The offer to go on follows the restart, so this end is only drawn.
        this.isReplaying = true;
        this.take([{ type: 'end', session, stop: 'error', error: 'the server stopped' }, { type: 'status', session, status: { ...this.status, busy: false } }]);
      }
      this.id = undefined;
    });
  }

  async send<Reply>(prompt: Prompt): Promise<Reply> {
    await this.server.refresh();
    await this.resumed;
    this.last = { prompt, session: this.id };
    return this.server.command('run', prompt);
  }

  /** Runs a command of the server's. After a restart it waits until the conversation is back, which would undo a switch. */
  async command<Reply>(name: string, argument?: object): Promise<Reply> {
    await this.server.client();
    await this.resumed;
    return this.server.command(name, argument);
  }

  /** Goes on after a turn that failed. A quick edit is in no history, and a restarted server has forgotten it. */
  async retry(): Promise<void> {
    await this.resumed;
    if (this.last?.prompt.quick && this.last.session === this.id) await vscode.commands.executeCommand('patchpal.run', { ...this.last.prompt, wait: false });
    else await this.send({ retry: true });
  }

  /** Adds a notice of our own to the chat. */
  inform(notice: { text: string; failed?: boolean; name?: string; branch?: string }): void {
    if (this.id) this.take([{ type: 'notice', session: this.id, ...notice }]);
  }

  /** Runs setMode, setModel or setTools, now and after each restart. */
  async choose(command: string, argument: object): Promise<void> {
    await this.server.command(command, argument);
    this.choices.set(command, argument);
  }

  /** Replaces an earlier choice, which would otherwise outrank a setting that has just been changed. */
  async revise(command: string, argument: object): Promise<void> {
    if (this.choices.has(command)) await this.choose(command, argument);
  }

  private take(batch: AgentEvent[]): void {
    const live: AgentEvent[] = [];
    const events = batch.filter((event) => {
      if (event.type === 'session' || !this.id) this.id = event.session;
      if (event.type === 'dialog' || event.type === 'settled') return true;
      if (event.session !== this.id) return false;
      this.record(event);
      this.isReplaying = event.type === 'session' || (this.isReplaying && event.type !== 'status');
      if (!this.isReplaying) live.push(event);
      return true;
    });
    this.heard.fire(events);
    live.forEach((event) => this.happened.fire(event));
  }

  private record(event: AgentEvent): void {
    if (event.type === 'draft') return; // it is handed back once
    if (event.type === 'session') {
      this.past = [];
      void this.memory.update('session', undefined); // an empty conversation is not stored
    }
    if (event.type === 'status') this.status = event.status;
    if (event.type === 'user' && this.memory.get('session') !== this.id) void this.memory.update('session', this.id);
    const last = this.past.at(-1);
    if (last?.type === 'output' && event.type === 'output' && last.id === event.id) {
      last.text = `${last.text ?? ''}${event.text ?? ''}`.slice(-maxOutput);
    } else if ((event.type === 'text' || event.type === 'reasoning') && last?.type === event.type && last.agent === event.agent) {
      last.text = `${last.text ?? ''}${event.text ?? ''}`;
    } else {
      this.past.push({ ...event });
    }
  }

  /** Makes a stored conversation, or "new", the current one. */
  async open(id: string): Promise<void> {
    await this.command('sessions', { open: id });
  }

  private async resume(): Promise<void> {
    for (const [command, argument] of this.choices) await this.server.command(command, argument);
    const { sessions } = await this.server.command<Sessions>('sessions');
    const last = sessions.find(({ id }) => id === this.memory.get('session'));
    // Another window may have it open.
    if (last) await this.server.command('sessions', { open: last.id }).catch((error: unknown) => this.server.log.warn(describe(error)));
    const candidate = last ?? sessions[0];
    if (candidate?.interrupted && this.memory.get('offered') !== candidate.id + candidate.updated) {
      void this.memory.update('offered', candidate.id + candidate.updated);
      this.offer(candidate).catch(complain);
    }
  }

  private async offer({ id, title }: Session): Promise<void> {
    if (!(await vscode.window.showInformationMessage(`PatchPal was interrupted while it worked on "${inert(title)}".`, 'Continue'))) return;
    await this.open(id);
    await vscode.commands.executeCommand('patchpal.run', { prompt: 'Continue where you were interrupted.' });
  }
}
