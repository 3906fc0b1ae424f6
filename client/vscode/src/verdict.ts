// Shows the verdict in the status bar, and the causes as a list in the panel.
import * as vscode from "vscode";
import { Finding, Place, Status } from "./protocol";

const ICONS: Record<string, string> = {
  edit: "edit",
  definition: "symbol-constant",
  build: "tools",
  binary: "file-binary",
  slower: "flame",
};

function isFinding(place: Place): place is Finding {
  return "landed" in place;
}

function treeItemOf(place: Place): vscode.TreeItem {
  const item = new vscode.TreeItem(place.message);
  item.iconPath = new vscode.ThemeIcon("arrow-small-right");
  if (isFinding(place)) {
    item.iconPath = new vscode.ThemeIcon(ICONS[place.kind] ?? "question");
    if (place.landed.length > 0) {
      item.collapsibleState = vscode.TreeItemCollapsibleState.Expanded;
    }
  }
  if (place.location) {
    const uri = vscode.Uri.parse(place.location.uri);
    const { line, character } = place.location.range.start;
    const selection = new vscode.Range(line, character, line, character);
    item.description = `${vscode.workspace.asRelativePath(uri)}:${line + 1}`;
    item.tooltip = `${place.message}\n${item.description}`;
    item.command = { title: "Open", command: "vscode.open", arguments: [uri, { selection }] };
  }
  return item;
}

export class Verdict implements vscode.Disposable {
  private findings: Finding[] = [];
  private isActive = false;
  private readonly changed = new vscode.EventEmitter<undefined>();
  private readonly bar = vscode.window.createStatusBarItem(vscode.StatusBarAlignment.Left);
  private readonly list = vscode.window.createTreeView<Place>("perfq.causes", {
    treeDataProvider: {
      onDidChangeTreeData: this.changed.event,
      getTreeItem: treeItemOf,
      getChildren: (place) => (!place ? this.findings : isFinding(place) ? place.landed : []),
    },
  });

  show(status: Status): void {
    // A workspace that has never had a recording shows nothing of perfq.
    this.isActive ||= status.state !== "waiting";
    void vscode.commands.executeCommand("setContext", "perfq.active", this.isActive);
    void vscode.commands.executeCommand("setContext", "perfq.narrowed", status.narrowed);

    const icon = status.state === "loading" ? "loading~spin" : "flame";
    const isBad = status.outcome === "slower" || status.state === "failed";
    this.bar.name = "perfq";
    this.bar.text = `$(${icon}) perfq: ${status.summary.replaceAll("$(", "\\$(")}`;
    this.bar.tooltip = [status.verdict, status.detail].filter(Boolean).join("\n");
    this.bar.command = "perfq.causes.focus";
    this.bar.backgroundColor = isBad
      ? new vscode.ThemeColor("statusBarItem.warningBackground")
      : undefined;
    if (this.isActive) {
      this.bar.show();
    }

    this.findings = status.findings;
    this.list.message = status.verdict ?? status.detail;
    this.changed.fire(undefined);
  }

  dispose(): void {
    vscode.Disposable.from(this.bar, this.list, this.changed).dispose();
  }
}
