// Starts `perfq lsp`. Hints, lenses, hover and diagnostics need no code here.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import * as vscode from "vscode";
import { LanguageClient } from "vscode-languageclient/node";
import { Gutter } from "./gutter";
import { flameGraphRequest, heatNotification, statusNotification } from "./protocol";
import { chooseRecordings, compareRecordings, setSides } from "./recordings";
import { Verdict } from "./verdict";

let client: LanguageClient | undefined;

async function openFlameGraph(server: LanguageClient): Promise<void> {
  const { html } = await server.sendRequest(flameGraphRequest);
  const panel = vscode.window.createWebviewPanel(
    "perfq.flameGraph",
    "Flame Graph",
    vscode.ViewColumn.Active,
    { enableScripts: true, retainContextWhenHidden: true, localResourceRoots: [] },
  );
  panel.webview.html = html;
}

// The client library's own report of a missing program does not say what to do.
async function canRun(program: string): Promise<boolean> {
  try {
    await promisify(execFile)(program, ["lsp", "--help"]);
    return true;
  } catch {
    void vscode.window.showErrorMessage(
      `Cannot run "${program} lsp". Install or update perfq, or set perfq.path, ` +
        "and reload the window.",
    );
    return false;
  }
}

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const settings = () => vscode.workspace.getConfiguration("perfq");
  const program = settings().get("path", "perfq");
  if (!(await canRun(program))) {
    return;
  }
  const server = new LanguageClient("perfq", "perfq", { command: program, args: ["lsp"] }, {
    documentSelector: [{ scheme: "file" }],
    synchronize: { configurationSection: "perfq" },
    initializationOptions: () => ({
      notifications: true,
      old: settings().get("old"),
      new: settings().get("new"),
      options: settings().get("options"),
    }),
  });
  const gutter = new Gutter();
  const verdict = new Verdict();
  const { registerCommand, executeCommand } = vscode.commands;
  context.subscriptions.push(
    gutter,
    verdict,
    server.onNotification(heatNotification, (heat) => gutter.show(heat)),
    server.onNotification(statusNotification, (status) => verdict.show(status)),
    registerCommand("perfq.choose", chooseRecordings),
    registerCommand("perfq.compare", compareRecordings),
    registerCommand("perfq.followNewest", () => setSides([], [])),
    registerCommand("perfq.flameGraph", () => openFlameGraph(server)),
    // A button in a view passes an argument, which perfq.narrow would take for a caller.
    registerCommand("perfq.allCallers", () => executeCommand("perfq.narrow")),
  );
  client = server;
  await server.start();
}

export async function deactivate(): Promise<void> {
  await client?.stop();
}
