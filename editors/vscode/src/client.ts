// All that needs the language client library. It is a bundle of its own, which activation does not read.

export { CloseAction, ErrorAction, LanguageClient, RevealOutputChannelOn } from 'vscode-languageclient/node';
export { applyEdit, willWrite } from './edits';
