import * as vscode from 'vscode';
import { configuration } from './settings';

const hosted = { anthropic: 'Anthropic', openai: 'OpenAI', gemini: 'Google Gemini', openrouter: 'OpenRouter', deepseek: 'DeepSeek', groq: 'Groq', mistral: 'Mistral', xai: 'xAI' };

/** The services that set-up offers, and the variable from which the server takes each one's key. */
const providers: (vscode.QuickPickItem & { name: string; variable?: string })[] = [
  ...Object.entries(hosted).map(([name, label]) => ({ label, name, variable: `${name.toUpperCase()}_API_KEY` })),
  { label: 'Amazon Bedrock', name: 'bedrock', description: 'with your AWS credentials and AWS_REGION' },
  { label: 'Google Vertex AI', name: 'vertex', description: 'with your gcloud credentials' },
  { label: 'Ollama', name: 'ollama', description: 'already running; no key' },
  { label: 'LM Studio', name: 'lmstudio', description: 'already running; no key' },
  { label: 'An open model on this machine', name: 'local', description: 'no account; asks before the download' },
  { label: 'Another address', name: '', description: 'any OpenAI-compatible service' },
];

const baseURL = () => process.env.PATCHPAL_BASE_URL || configuration().get('baseURL', '');

const common = { title: 'Set up PatchPal', ignoreFocusOut: true };
const ask = async (options: vscode.InputBoxOptions) => (await vscode.window.showInputBox({ ...common, ...options }))?.trim();

/** API keys in SecretStorage, each under its provider's variable or under the address that it is for. */
export class Keys {
  constructor(private readonly secrets: vscode.SecretStorage) {}

  private async stored(): Promise<Record<string, string>> {
    return JSON.parse((await this.secrets.get('keys')) ?? '{}') as Record<string, string>;
  }

  /** The variables to add to the server's environment. */
  async environment(): Promise<Record<string, string>> {
    const keys = await this.variables();
    // The user never set these variables, so an error about a key must not name them.
    const origin = "VS Code's secret storage";
    return { ...keys, PATCHPAL_KEY_ORIGINS: JSON.stringify(Object.fromEntries(Object.keys(keys).map((name) => [name, origin]))) };
  }

  private async variables(): Promise<Record<string, string>> {
    const stored = await this.stored().catch((): Record<string, string> => ({})); // no keyring, so nothing was stored
    const address = baseURL();
    // With a model such as openai/…, the server would send that provider's key to the address.
    if (address) return stored[address] ? { PATCHPAL_API_KEY: stored[address] } : {};
    return Object.fromEntries(Object.entries(stored).filter(([name]) => providers.some((p) => p.variable === name)));
  }

  forget(): Thenable<void> {
    return this.secrets.delete('keys');
  }

  /** Where the key for a model is stored, or undefined if it takes none. */
  slotOf(model: string): string | undefined {
    return baseURL() || providers.find(({ name }) => model.startsWith(`${name}/`))?.variable;
  }

  /** Asks for a key and stores it, and reports whether the user went through with it. */
  async askForKey(slot: string, isOptional: boolean): Promise<boolean> {
    const stored = await this.stored();
    const otherwise = stored[slot] ?? process.env[slot] ? ', or nothing to keep the present one' : ', if the service needs one';
    const key = await ask({
      prompt: `The API key${isOptional ? otherwise : ''}. It is kept in VS Code's secret storage`,
      password: true,
      validateInput: (text) => (isOptional || text.trim() ? '' : 'The service needs a key'),
    });
    if (key) await this.secrets.store('keys', JSON.stringify({ ...stored, [slot]: key }));
    return key !== undefined;
  }

  /** Asks for a provider or an address, and for its key. */
  async askForService(): Promise<{ provider: string; address?: string } | undefined> {
    const provider = await vscode.window.showQuickPick(providers, { ...common, placeHolder: 'Where does your model run?' });
    if (!provider) return undefined;
    const { name, variable } = provider;
    if (name) {
      const hasKey = variable && ((await this.stored())[variable] ?? process.env[variable]);
      return !variable || (await this.askForKey(variable, Boolean(hasKey))) ? { provider: name } : undefined;
    }
    const validateInput = (text: string) => (/^https?:\/\/\S+$/.test(text.trim()) ? '' : 'An address starts with http:// or https://');
    const address = await ask({ prompt: "The service's address", value: baseURL(), placeHolder: 'http://localhost:8080/v1', validateInput });
    return address && (await this.askForKey(address, true)) ? { provider: '', address } : undefined;
  }
}
