import * as vscode from 'vscode';

/** Settings that the extension uses itself. The rest are the server's. */
const ownSettings = ['serverPath', 'outline'];

interface Manifest {
  contributes: { configuration: { properties: Record<string, { scope: string }> } };
}

interface PythonEnvironments {
  getActiveEnvironmentPath(resource?: vscode.Uri): { id: string; path: string };
}

export const configuration = () => vscode.workspace.getConfiguration('patchpal');

/** What the user has set. A default would override their settings file. */
export function serverSettings(extension: vscode.Extension<unknown>): Record<string, unknown> {
  const trusted = vscode.workspace.isTrusted;
  const settings: Record<string, unknown> = {};
  for (const [name, { scope }] of Object.entries((extension.packageJSON as Manifest).contributes.configuration.properties)) {
    const key = name.slice('patchpal.'.length);
    const set = configuration().inspect(key);
    const value = (trusted && scope !== 'machine' ? set?.workspaceValue : undefined) ?? set?.globalValue;
    if (value !== undefined && value !== '' && !ownSettings.includes(key)) settings[key] = value;
  }
  if (trusted) {
    settings.python ??= interpreter();
  } else {
    // Tests and builds run the project's code, and Restricted Mode promises that none runs unasked.
    const rules = settings.rules as { ask?: string[] } | undefined;
    settings.rules = { ...rules, ask: [rules?.ask ?? [], 'run_shell'].flat() };
  }
  return settings;
}

/** VS Code's proxy settings, as the variables from which the server takes them. Without settings, it inherits ours. */
export function proxyVariables(): Record<string, string> {
  const http = vscode.workspace.getConfiguration('http');
  // A workspace's own value is not taken, since it could route the conversation through any host.
  const proxy = http.inspect<string>('proxy')?.globalValue?.trim();
  const direct = http.inspect<string[]>('noProxy')?.globalValue?.join(',');
  if (http.get('proxySupport') === 'off') return {};
  return { ...(proxy && { HTTPS_PROXY: proxy, HTTP_PROXY: proxy }), ...(direct && { NO_PROXY: direct }) };
}

function interpreter(): string | undefined {
  const python = vscode.extensions.getExtension<{ environments?: PythonEnvironments } | undefined>('ms-python.python');
  const chosen = python?.isActive ? python.exports?.environments?.getActiveEnvironmentPath(vscode.workspace.workspaceFolders?.[0]?.uri) : undefined;
  return chosen?.id === 'DEFAULT_PYTHON' ? undefined : chosen?.path;
}
