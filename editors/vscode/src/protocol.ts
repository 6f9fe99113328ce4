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

export interface Dialog {
  id: string;
  kind: 'edit' | 'command' | 'permission' | 'question' | 'plan';
  message: string;
  detail: string;
  covers: string;
  choices: string[];
  freeText: boolean;
  files: { uri: string; name: string; before: string; after: string }[];
}

export interface Todo {
  content: string;
  status: 'pending' | 'in_progress' | 'completed';
}

export type AgentEvent = { session: string; agent?: string } & (
  | { type: 'session' | 'start' | 'restart' }
  | { type: 'user' | 'text' | 'reasoning' | 'notice'; text?: string; failed?: boolean; name?: string }
  | { type: 'call'; id: string; name: string; title?: string }
  | { type: 'output' | 'result' | 'settled'; id: string; text?: string; diff?: string; failed?: boolean }
  | { type: 'dialog'; dialog: Dialog }
  | { type: 'todos'; todos?: Todo[] }
  | { type: 'status'; status: Status }
  | { type: 'end'; stop: string; error?: string }
);

export interface Hunks {
  uri: string;
  name: string;
  hunks: { id: string; range: Range; old: string }[];
}

export interface Image {
  mediaType: string;
  data: string;
}

export interface Prompt {
  prompt: string;
  uri?: string;
  range?: Range;
  images?: Image[];
  quick?: boolean;
  queue?: boolean;
}

export interface Sessions {
  current: string;
  sessions: { id: string; title: string; updated: string; interrupted: boolean }[];
}

export interface Completion {
  label: string;
  detail?: string;
}

/** The commands that the chat view may run. */
export const chatCommands = ['stop', 'undoTurn', 'pickModel', 'pickMode', 'setUp'] as const;

export type FromChat =
  | { type: 'ready' }
  | { type: 'send'; text: string; images: Image[]; withEditor: boolean; queue: boolean }
  | { type: 'answer'; id: string; choice: string; reason?: string }
  | { type: 'diff'; index: number }
  | { type: 'open'; path: string; line: number }
  | { type: 'complete'; word: string }
  | { type: 'command'; name: (typeof chatCommands)[number] };

export type ToChat =
  | { type: 'events'; events: AgentEvent[] }
  | { type: 'dialog'; dialog?: Dialog }
  | { type: 'editor'; label: string }
  | { type: 'completions'; word: string; items: Completion[] }
  | { type: 'unsent'; text: string; images: Image[] }
  | { type: 'focus' };

/** Whether a turn's error says that set-up is due. */
export const lacksModel = (error: string) => error.startsWith('no model is set up');

/** Whether a diff changes the blanks around some line, which VS Code's diff editor does not mark by default. */
function reindents(diff: string): boolean {
  const lines = (sign: string) => diff.split('\n').filter((line) => line.startsWith(sign)).map((line) => line.slice(1));
  const forms = new Map<string, Set<string>>();
  for (const line of lines('-')) forms.set(line.trim(), (forms.get(line.trim()) ?? new Set<string>()).add(line));
  return lines('+').some((line) => (forms.get(line.trim())?.add(line).size ?? 0) > 1);
}

/** Whether a request's message, and the diff editor beside it, leave out nothing of its detail. */
export const goesWithoutDetail = ({ files, message, detail }: Dialog) => (files.length > 0 ? !reindents(detail) : message.includes(detail));

/** How much of a running command's output the chat keeps, in characters. */
export const maxOutput = 32_000;
