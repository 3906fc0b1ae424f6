"""The linter that keeps the folders in layers."""
import subprocess

import pytest

from support import paths


@pytest.mark.parametrize("file, line, complaint", [
    ("client/cli/a.c", '#include "client/rpc/rpc.h"', None),
    ("client/main.c", '#include "client/lsp/uri.h"', None),
    ("client/base/a.c", '#include "base/common.h"', None),
    ("daemon/query/match/a.c", '#include "proto/notes.h"', None),
    ("client/rpc/a.c", '#include "client/cli/sides.h"', "client/rpc/ must not include client/cli/"),
    ("client/mcp/a.c", '#include "client/lsp/uri.h"', "must not include client/lsp/"),
    ("client/cli/a.c", '#include "base/pool.h"', "must not include daemon/base/"),
    ("daemon/server/a.c", '#include "client/base/json.h"', "must not include client/base/"),
    ("daemon/source/a.c", '#include "query/query.h"', "must not include daemon/query/"),
    ("proto/a.c", '#include "base/common.h"', "must not include daemon/base/"),
    ("client/new/a.c", "", "give this folder a place"),
    ("daemon/query/a.c", "pthread_mutex_lock(&lock);", "short_lock() or guard_lock()"),
])
def test_a_file_uses_only_what_is_below_it(tmp_path, file, line, complaint):
    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).write_text(line + "\n")
    done = subprocess.run([paths.SOURCE / "scripts" / "check-layers", file], cwd=tmp_path,
                          capture_output=True, text=True)
    assert done.returncode == bool(complaint)
    assert complaint in done.stdout if complaint else not done.stdout
