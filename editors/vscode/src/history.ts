import * as vscode from 'vscode';
import { plain } from './messages';
import type { Session, Sessions } from './protocol';
import type { Server } from './server';

const rename = { iconPath: new vscode.ThemeIcon('edit'), tooltip: 'Rename' };
const remove = { iconPath: new vscode.ThemeIcon('trash'), tooltip: 'Delete' };

type Item = vscode.QuickPickItem & { session: Session };

function itemOf(session: Session, current: string): Item {
  const { id, title, updated, waiting, busy, interrupted } = session;
  const [icon, state] = waiting ? ['bell-dot', 'waiting for you'] : busy ? ['loading~spin', 'running'] : ['comment-discussion', interrupted && 'interrupted'];
  const time = new Date(updated).toLocaleString(vscode.env.language, { dateStyle: 'medium', timeStyle: 'short' });
  return { session, label: `$(${icon}) ${plain(title) || 'New conversation'}`, description: [id === current && 'current', state, time].filter(Boolean).join(' · '), buttons: [rename, remove] };
}

/** Resolves with the row that the user picked, or whose button they pressed. */
function pick({ sessions, current }: Sessions): Promise<{ item?: Item; button?: vscode.QuickInputButton }> {
  const picker = vscode.window.createQuickPick<Item>();
  picker.items = sessions.map((session) => itemOf(session, current));
  picker.placeholder = sessions.length > 0 ? 'Open a conversation' : 'This project has no conversations yet';
  return new Promise<{ item?: Item }>((resolve) => {
    picker.onDidAccept(() => resolve({ item: picker.selectedItems[0] }));
    picker.onDidTriggerItemButton(resolve);
    picker.onDidHide(() => resolve({}));
    picker.show();
  }).finally(() => picker.dispose());
}

/** Lists the conversations, to rename and delete, until the user picks one. Returns its id. */
export async function pickConversation(server: Server): Promise<string | undefined> {
  for (;;) {
    const { item, button } = await pick(await server.command<Sessions>('sessions'));
    if (!item || !button) return item?.session.id;
    const { id, title } = item.session;
    if (button === rename) {
      const name = (await vscode.window.showInputBox({ title: 'Rename the conversation', value: title }))?.trim();
      if (name) await server.command('sessions', { rename: id, title: name });
    } else if (await vscode.window.showWarningMessage('Delete this conversation for good?', { modal: true, detail: title }, 'Delete')) {
      await server.command('sessions', { delete: id });
    }
  }
}
