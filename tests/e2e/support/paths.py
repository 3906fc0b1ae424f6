"""Where things are."""
import os
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("PERFQ_BUILD") or SOURCE / "build").resolve()
SHARED = Path(os.environ.get("PERFQ_SHARED") or SOURCE.parent / "shared").resolve()
PEERS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "perfq" / "peers"
EDITORS = PEERS.parent / "editors"
MCP_CLIENT = PEERS.parent / "mcp-client"
PROGRAMS = SOURCE / "tests" / "programs"
SCHEMAS = SOURCE / "proto" / "schema"
CLIENT = BUILD / "perfq"
DAEMON = BUILD / "perfqd"
