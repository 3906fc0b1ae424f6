// What `perfq lsp` adds to the Language Server Protocol. docs/editors.md describes it.
import { Location, NotificationType, RequestType0 } from "vscode-languageclient/node";

export type HeatKind = "hot" | "slower" | "faster" | "stale";

export interface Heat {
  uri: string;
  version: number;
  lines: { line: number; kind: HeatKind; share: number }[];
}

export interface Place {
  message: string;
  location?: Location;
}

export interface Finding extends Place {
  kind: string;
  landed: Place[];
}

export interface Status {
  state: "waiting" | "loading" | "ready" | "failed";
  summary: string;
  detail: string;
  verdict?: string;
  outcome?: string;
  narrowed: boolean;
  findings: Finding[];
}

export const heatNotification = new NotificationType<Heat>("perfq/heat");
export const statusNotification = new NotificationType<Status>("perfq/status");
export const flameGraphRequest = new RequestType0<{ html: string }, void>("perfq/flameGraph");
