// The shapes of docs/protocol.md, and of the messages between the extension and its chat view.

export interface Range {
  start: { line: number; character: number };
  end: { line: number; character: number };
}

export interface Status {
  session: string;
  busy: boolean;
  model: string;
  mode: string;
  usage: { requests: number; input: number; cached: number; output: number; cost: number | null; context: number; window: number };
}

/** A file that a turn has changed, or that a dialog asks to change. */
export interface ChangedFile {
  uri: string;
  name: string;
  kind: 'edit' | 'create' | 'delete' | 'rename';
  from?: string;
  added: number;
  removed: number;
  binary?: boolean;
  notes?: string[];
}

export interface Dialog {
  id: string;
  kind: 'edit' | 'command' | 'permission' | 'question' | 'plan';
  message: string;
  heading: string;
  detail: string;
  covers: string;
  choices: string[];
  freeText: boolean;
  files: (ChangedFile & { before: string; after: string })[];
  document?: string;
}

export interface Todo {
  content: string;
  status: 'pending' | 'in_progress' | 'completed';
}

export interface PendingPrompt {
  id: string;
  state: 'steering' | 'queued' | 'unsent';
  text: string;
  focus?: string;
  images?: number;
}

export interface Job {
  id: string;
  command: string;
}

export type AgentEvent = { session: string; agent?: string } & (
  | { type: 'session' | 'start' | 'restart' }
  | { type: 'user'; text?: string; turn?: number; focus?: string; images?: Image[] }
  | { type: 'text' | 'reasoning' | 'draft'; text?: string; name?: string }
  | { type: 'notice'; text?: string; failed?: boolean; id?: string; name?: string; branch?: string }
  | { type: 'call'; id: string; name: string; title?: string; paths?: string[] }
  | { type: 'output' | 'settled'; id: string; text?: string }
  | { type: 'result'; id: string; text?: string; diff?: string; failed?: boolean; denied?: boolean; reason?: string; job?: string }
  | { type: 'dialog'; dialog: Dialog }
  | { type: 'todos'; todos?: Todo[] }
  | { type: 'pending'; pending?: PendingPrompt[] }
  | { type: 'jobs'; jobs?: Job[] }
  | { type: 'status'; status: Status }
  | { type: 'end'; stop: string; error?: string; files?: ChangedFile[]; more?: number }
);

export type EventOf<Type extends AgentEvent['type']> = AgentEvent & { type: Type };

export interface Hunk {
  id: string;
  range: Range;
  old: string;
}

export interface Image {
  mediaType: string;
  data: string;
}

export interface Prompt {
  prompt?: string;
  uri?: string;
  range?: Range;
  images?: Image[];
  quick?: boolean;
  queue?: boolean;
  retry?: boolean;
  pending?: string;
  wait?: boolean;
}

export interface Outcome {
  text: string;
  stop: string;
}

export interface Session {
  id: string;
  title: string;
  updated: string;
  interrupted: boolean;
  busy: boolean;
  waiting: boolean;
}

export interface Sessions {
  current: string;
  sessions: Session[];
}

export interface Completion {
  label: string;
  detail?: string;
}

/** A dialog as the chat view shows it. */
export interface Question extends Omit<Dialog, 'files'> {
  files: ChangedFile[];
  /** The conversation that asks, if it is not the current one. */
  elsewhere?: { id: string; title: string };
  /** How many more dialogs wait behind this one. */
  others: number;
}

/** The commands that the chat view may run. It gets the focus back after those that open a picker. */
export const chatPickers = ['pickModel', 'pickMode', 'setUp', 'setUpAndRetry', 'replaceKey', 'rewindTo'] as const;
export const chatCommands = [
  ...chatPickers,
  'stop', 'retry', 'undoTurn', 'redoTurn', 'reviewChanges', 'compareFile', 'showProposal', 'openConversation', 'sendPending', 'stopBackgroundCommand',
] as const;
export type ChatCommand = (typeof chatCommands)[number];

export type FromChat =
  | { type: 'ready' }
  | { type: 'send'; text: string; images: Image[]; withEditor: boolean; queue: boolean }
  | { type: 'unqueue'; id: string; toEdit: boolean }
  | { type: 'answer'; id: string; choice: string; reason?: string }
  | { type: 'open'; path: string; line: number }
  | { type: 'insert'; text: string }
  | { type: 'complete'; word: string }
  | { type: 'command'; name: ChatCommand; argument?: string | number };

export type ToChat =
  | { type: 'events'; events: AgentEvent[] }
  | { type: 'question'; question?: Question }
  | { type: 'editor'; label: string }
  | { type: 'completions'; word: string; items: Completion[] }
  | { type: 'unsent'; text: string; images: Image[] }
  | { type: 'focus' };

/** Whether a turn's error says that set-up is due. */
export const lacksModel = (error: string) => error.startsWith('no model is set up');

/** Whether a turn's error says that there is no key, or that the service refuses the one that set-up stored. */
export const lacksKey = (error: string) => /secret storage|set \w+_API_KEY/.test(error) && !lacksModel(error);

/** Says what the two answers that are remembered would allow from then on. */
export const describeGrant = (covers: string) => covers && `"Allow for session" and "Always allow" cover ${covers}.`;

/** How each kind of change is marked, with the letters of VS Code's source control. */
export const changeMarks = {
  edit: { letter: 'M', word: 'Modified' },
  create: { letter: 'A', word: 'Added' },
  delete: { letter: 'D', word: 'Deleted' },
  rename: { letter: 'R', word: 'Renamed' },
};

/** Splits "src/a.js" into "src" and "a.js". */
export function splitPath(path: string): [folder: string, name: string] {
  const at = path.search(/[^/\\]*[/\\]?$/);
  return [path.slice(0, Math.max(at - 1, 0)), path.slice(at)];
}

/** What stands beside a changed file's name: its folder, and where a rename took it from. */
export function describeOrigin({ name, from }: ChangedFile): string {
  const [folder] = splitPath(name);
  const [oldFolder, oldName] = splitPath(from ?? '');
  return [folder, from && `from ${oldFolder === folder ? oldName : from}`].filter(Boolean).join(' · ');
}

export const plural = (count: number, noun: string) => `${count} ${noun}${count === 1 ? '' : 's'}`;

/** The server's errors start in lower case. */
export const capitalise = (text: string) => text.replace(/^[a-z](?=[a-z]* )/, (first) => first.toUpperCase());

/** How much of a running command's output the chat keeps, in characters. */
export const maxOutput = 32_000;
