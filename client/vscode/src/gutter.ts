// Draws the heat of each line as a bar in the gutter.
import * as vscode from "vscode";
import { Heat, HeatKind } from "./protocol";

// Orange against blue, which colour-blind readers can tell apart.
const COLOURS: Record<HeatKind, string> = {
  hot: "#d9a521",
  slower: "#f2601a",
  faster: "#3794ff",
  stale: "#8a8a8a",
};
// A bar gets wider at each of these shares, in percent.
const LEVELS = [1, 5, 20];

function createBar(kind: HeatKind, level: number): vscode.TextEditorDecorationType {
  const svg =
    '<svg xmlns="http://www.w3.org/2000/svg" width="16" height="16">' +
    `<rect x="2" width="${3 * (level + 1)}" height="16" fill="${COLOURS[kind]}"/></svg>`;
  return vscode.window.createTextEditorDecorationType({
    gutterIconPath: vscode.Uri.parse(`data:image/svg+xml;base64,${btoa(svg)}`),
    gutterIconSize: "contain",
    overviewRulerColor: level > 1 ? COLOURS[kind] : undefined,
    overviewRulerLane: vscode.OverviewRulerLane.Left,
    rangeBehavior: vscode.DecorationRangeBehavior.ClosedClosed,
  });
}

export class Gutter implements vscode.Disposable {
  private readonly bars = new Map<string, vscode.TextEditorDecorationType>();
  private readonly heatByUri = new Map<string, Heat>();
  private readonly listeners = [
    vscode.window.onDidChangeVisibleTextEditors((editors) => this.draw(editors)),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => this.heatByUri.delete(uri.toString())),
  ];

  show(heat: Heat): void {
    this.heatByUri.set(vscode.Uri.parse(heat.uri).toString(), heat);
    this.draw(vscode.window.visibleTextEditors);
  }

  private barFor(kind: HeatKind, share: number): vscode.TextEditorDecorationType {
    const level = LEVELS.filter((least) => share >= least).length;
    const bar = this.bars.get(`${kind} ${level}`) ?? createBar(kind, level);
    this.bars.set(`${kind} ${level}`, bar);
    return bar;
  }

  private draw(editors: readonly vscode.TextEditor[]): void {
    for (const editor of editors) {
      const heat = this.heatByUri.get(editor.document.uri.toString());
      // Until the heat of the newest text comes, VS Code moves the bars with their lines.
      if (!heat || (heat.lines.length > 0 && heat.version !== editor.document.version)) {
        continue;
      }
      const marks = heat.lines.map(({ line, kind, share }) => ({
        bar: this.barFor(kind, share),
        range: new vscode.Range(line, 0, line, 0),
      }));
      for (const bar of this.bars.values()) {
        editor.setDecorations(bar, marks.filter((mark) => mark.bar === bar));
      }
    }
  }

  dispose(): void {
    vscode.Disposable.from(...this.listeners, ...this.bars.values()).dispose();
  }
}
