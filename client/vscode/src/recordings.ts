// The commands that choose recordings. They change the settings, which the server follows.
import * as vscode from "vscode";

const MOST_LISTED = 500;
const ELSEWHERE = { label: "Another file...", alwaysShow: true };

// Paths are relative to the first folder, as the server takes them.
function settingFor(uri: vscode.Uri): string {
  const isInFirstFolder = vscode.workspace.getWorkspaceFolder(uri)?.index === 0;
  return isInFirstFolder ? vscode.workspace.asRelativePath(uri, false) : uri.fsPath;
}

// Returns nothing if the user gives up.
async function pickRuns(title: string): Promise<string[]> {
  const found = await vscode.workspace.findFiles("**/*.{data,data.*}", undefined, MOST_LISTED);
  const items = found.map(settingFor).sort().map((label) => ({ label }));
  const picked = await vscode.window.showQuickPick([...items, ELSEWHERE], {
    title,
    placeHolder: "Tick one recording, or several runs of one build",
    canPickMany: true,
  });
  const paths = (picked ?? []).filter((item) => item !== ELSEWHERE).map((item) => item.label);
  if (picked?.includes(ELSEWHERE)) {
    const others = await vscode.window.showOpenDialog({ title, canSelectMany: true });
    paths.push(...(others ?? []).map(settingFor));
  }
  return paths;
}

// An empty list, unlike no value, also overrides the user's own settings.
export async function setSides(old: string[], later: string[]): Promise<void> {
  const settings = vscode.workspace.getConfiguration("perfq");
  const hasWorkspace = vscode.workspace.workspaceFolders !== undefined;
  await settings.update("new", later, !hasWorkspace);
  await settings.update("old", old, !hasWorkspace);
}

export async function chooseRecordings(): Promise<void> {
  const runs = await pickRuns("perfq: the recording to show");
  if (runs.length > 0) {
    await setSides([], runs);
  }
}

export async function compareRecordings(): Promise<void> {
  const old = await pickRuns("perfq: the old side");
  const later = old.length > 0 ? await pickRuns("perfq: the new side") : [];
  if (later.length > 0) {
    await setSides(old, later);
  }
}
