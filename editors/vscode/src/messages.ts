import * as vscode from 'vscode';

/** Keeps text in a notification from becoming a link, which could run a command. */
export const inert = (text: string) => text.replaceAll('](', '] (');

/** Keeps text in a picker from becoming an icon. */
export const plain = (text: string) => text.replaceAll('$(', '\\$(');

export const describe = (error: unknown) => (error instanceof Error ? error.message : String(error));

/** Ways forward: the titles of buttons, and the commands that they run. */
export type Ways = Record<string, [command: string, argument?: unknown]>;

export function complain(error: unknown, ways: Ways = {}): void {
  void vscode.window.showErrorMessage(`PatchPal: ${inert(describe(error))}`, ...Object.keys(ways)).then((title) => {
    const way = title && ways[title];
    if (way) void vscode.commands.executeCommand(...way);
  });
}

/** Registers commands under `patchpal.`, and reports their failures. */
export function register(commands: Record<string, (...args: never[]) => unknown>): vscode.Disposable {
  const registered = Object.entries(commands).map(([name, run]) =>
    vscode.commands.registerCommand(`patchpal.${name}`, async (...args: never[]) => {
      try {
        await run(...args);
      } catch (error) {
        complain(error);
      }
    }),
  );
  return vscode.Disposable.from(...registered);
}

/** Makes a command ignore calls that come while it runs, or within some milliseconds of its start. */
export function oneAtATime<Args extends unknown[]>(run: (...args: Args) => Promise<unknown>, pause = 0): (...args: Args) => Promise<void> {
  let busyUntil = 0;
  return async (...args) => {
    const start = Date.now();
    if (start < busyUntil) return;
    busyUntil = Infinity;
    await run(...args).finally(() => (busyUntil = start + pause));
  };
}

/** Makes a command act once on a double click, whose second half may land on the row or the lens that has moved up. */
export const oncePerClick = <Args extends unknown[]>(run: (...args: Args) => Promise<unknown>) => oneAtATime(run, 500);
